import type { ComponentChildren } from 'preact';
import { useId } from 'preact/hooks';

const LONG_TEXT = 2000;

interface Props {
  label: string;
  value: string;
  onChange: (value: string) => void;
  help?: ComponentChildren;
  /** What is wrong with the value, shown right below it. */
  problem?: ComponentChildren;
  /** For a problem that is only a warning. */
  isValid?: boolean;
  /** Values with their labels, which make it a drop-down list. */
  options?: readonly (readonly [string, string])[];
  /** Makes it a text area. */
  rows?: number;
  type?: 'text' | 'password' | 'url' | 'search' | 'date';
  placeholder?: string;
  required?: boolean;
  /** For names and code, as against prose. */
  mono?: boolean;
  hideLabel?: boolean;
}

export function Field(props: Props) {
  const {
    label,
    value,
    onChange,
    help,
    problem,
    options,
    rows,
    type = 'text',
    placeholder,
    required,
    mono,
  } = props;
  const id = useId();
  const shared = {
    id,
    value,
    required,
    class: mono ? 'mono' : undefined,
    'aria-invalid': Boolean(problem) && !props.isValid,
    'aria-describedby': `${id}-about`,
    onInput: (event: { currentTarget: { value: string } }) => onChange(event.currentTarget.value),
  };
  // The browser's own editing takes seconds over a whole document, so a long paste goes around it.
  function takeLongText(event: InputEvent & { currentTarget: HTMLTextAreaElement }) {
    if (!event.data || event.data.length < LONG_TEXT) return;
    event.preventDefault();
    const { selectionStart, selectionEnd } = event.currentTarget;
    onChange(value.slice(0, selectionStart) + event.data + value.slice(selectionEnd));
  }
  const typed = { ...shared, placeholder, spellcheck: false, autocomplete: 'off' };
  return (
    <div class="field">
      <label for={id} class={props.hideLabel ? 'unseen' : undefined}>
        {label}
      </label>
      {options ? (
        <select {...shared}>
          {options.map(([each, text]) => (
            <option value={each}>{text}</option>
          ))}
        </select>
      ) : rows ? (
        <textarea {...typed} rows={rows} onBeforeInput={takeLongText} />
      ) : (
        <input {...typed} type={type as 'text'} />
      )}
      <div id={`${id}-about`}>
        {help && <small>{help}</small>}
        <div aria-live="polite">
          {typeof problem === 'string' ? <small class="wrong">{problem}</small> : problem}
        </div>
      </div>
    </div>
  );
}

/** One of a few, side by side. */
export function Choice<T extends string>(props: {
  label: string;
  value: T;
  options: readonly (readonly [T, string])[];
  onChange: (value: T) => void;
}) {
  const name = useId();
  return (
    <div class="choice" role="radiogroup" aria-label={props.label}>
      {props.options.map(([value, text]) => (
        <label>
          <input
            type="radio"
            name={name}
            checked={value === props.value}
            onChange={() => props.onChange(value)}
          />
          {text}
        </label>
      ))}
    </div>
  );
}

export const submitting =
  (work: () => void) =>
  (event: Event): void => {
    event.preventDefault();
    work();
  };
