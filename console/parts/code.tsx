import { useEffect, useRef, useState } from 'preact/hooks';

/** Laying out more than this would stall the page. Copying still gives the whole text. */
const MAX_SHOWN = 100_000;

/** A titled block of text, with a button that copies it. */
export function Code({ title, text, wrap }: { title: string; text: string; wrap?: boolean }) {
  const block = useRef<HTMLPreElement>(null);
  const [outcome, setOutcome] = useState('');
  useEffect(() => setOutcome(''), [text]);
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome('Copied');
    } catch {
      // Browsers keep the clipboard from pages served over plain HTTP.
      getSelection()?.selectAllChildren(block.current!);
      setOutcome('Selected: press Ctrl+C');
    }
  }
  return (
    <div class="code">
      <div>
        <span class="strong">{title}</span>
        <span role="status">{outcome}</span>
        <button type="button" class="quiet" aria-label={`Copy ${title}`} onClick={() => void copy()}>
          Copy
        </button>
      </div>
      <pre ref={block} tabIndex={0} role="group" aria-label={title} class={wrap ? 'wrap' : undefined}>
        {text.length > MAX_SHOWN ? `${text.slice(0, MAX_SHOWN)}\n… (copy it to get the rest)` : text}
      </pre>
    </div>
  );
}
