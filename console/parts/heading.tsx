import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

/** A page's title. It takes the focus when it changes, as a new page would. */
export function Heading(props: {
  title: string;
  step?: string;
  lead?: ComponentChildren;
  children?: ComponentChildren;
}) {
  const { title, step, lead, children } = props;
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    document.title = [step, title, 'Pegboard'].filter(Boolean).join(' · ');
    heading.current?.focus({ preventScroll: true });
  }, [title, step]);
  return (
    <div class="heading">
      <div>
        <h1 ref={heading} tabIndex={-1}>
          {title}
        </h1>
        {lead && <p class="muted">{lead}</p>}
      </div>
      {children}
    </div>
  );
}
