import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';

/** A modal question. The safe answer has the focus, and Escape gives it too. */
export function Confirm(props: {
  title: string;
  action: string;
  onAnswer: (yes: boolean) => void;
  children: ComponentChildren;
}) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog
      ref={dialog}
      aria-labelledby={id}
      onClose={() => props.onAnswer(dialog.current?.returnValue === 'yes')}
    >
      <h2 id={id}>{props.title}</h2>
      <p>{props.children}</p>
      <div class="actions">
        <button type="button" onClick={() => dialog.current?.close()}>
          Cancel
        </button>
        <button type="button" class="danger" onClick={() => dialog.current?.close('yes')}>
          {props.action}
        </button>
      </div>
    </dialog>
  );
}
