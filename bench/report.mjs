export const rounded = (value) =>
  value.toLocaleString('en', value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });

/** Holds Pegboard's worst figure against the best peer's. A ratio that has no peer or no target is not judged. */
export function judge(figure) {
  const valuesOf = (isOurs) =>
    figure.contenders.filter((each) => each.isOurs === isOurs).map(({ value }) => value);
  const worst = Math.max(...valuesOf(true));
  if ('below' in figure.target) return { ...figure, isMet: worst < figure.target.below };
  if (valuesOf(false).length === 0) return figure;
  const ratio = Math.min(...valuesOf(false)) / worst;
  return { ...figure, ratio, isMet: figure.target.ratio && ratio >= figure.target.ratio };
}

function cellsOf({ title, unit, contenders, target, ratio, isMet }) {
  const listed = (isOurs) =>
    contenders
      .filter((each) => each.isOurs === isOurs)
      .map(({ name, value }) => `${name.replace(/^Pegboard,? ?/, '')} ${rounded(value)}`.trim())
      .join('; ');
  return [
    `${title} (${unit})`,
    listed(true),
    listed(false),
    contenders
      .filter(({ isOurs }) => isOurs === undefined)
      .map(({ value }) => rounded(value))
      .join(),
    ratio === undefined ? '' : `${(Math.floor(ratio * 10) / 10).toFixed(1)}x`,
    'below' in target ? `under ${target.below}` : target.ratio ? `${target.ratio}x` : '',
    { true: 'met', false: 'MISSED' }[isMet] ?? '',
  ];
}

export const tableOf = (figures) =>
  markdownOf(['Case', 'Pegboard', 'Peers', 'Floor', 'Ratio', 'Target', 'Result'], figures.map(cellsOf));

/** A Markdown table that also reads well on a terminal. */
export function markdownOf(head, body) {
  const widths = head.map((_, column) => Math.max(...[head, ...body].map((cells) => cells[column].length)));
  const line = (cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`;
  return [head, widths.map((width) => '-'.repeat(width)), ...body].map(line).join('\n');
}
