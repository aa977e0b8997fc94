interface Props {
  title: string;
  /** The figure for the whole span. */
  figure: string;
  /** One bar each, oldest first. */
  values: readonly number[];
  format: (value: number) => string;
  span: string;
  tone?: 'error';
}

export function Plot({ title, figure, values, format, span, tone }: Props) {
  const peak = Math.max(...values);
  return (
    <figure class={`panel plot ${tone ?? ''}`}>
      <figcaption>
        <span class="muted">{title}</span> <span class="figure">{figure}</span>
      </figcaption>
      <svg
        viewBox={`0 0 ${values.length} 100`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`${title}, at most ${format(peak)}`}
      >
        {values.map((value, index) => {
          const height = value > 0 ? Math.max(3, (value / peak) * 100) : 0;
          return (
            <rect x={index + 0.12} width={0.76} y={100 - height} height={height}>
              <title>{format(value)}</title>
            </rect>
          );
        })}
      </svg>
      <small>
        <span>{span} ago</span>
        <span>peak {format(peak)}</span>
        <span>now</span>
      </small>
    </figure>
  );
}
