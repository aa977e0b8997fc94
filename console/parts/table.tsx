import type { ComponentChildren } from 'preact';

/** A column whose title starts with `#` holds numbers. */
export function Table({
  title,
  columns,
  rows,
}: {
  title: string;
  columns: string[];
  rows: ComponentChildren[][];
}) {
  const classOf = (index: number) => (columns[index]!.startsWith('#') ? 'number' : undefined);
  const titles = columns.map((column) => column.replace(/^#/, ''));
  return (
    <section class="panel table" aria-label={title} tabIndex={0}>
      <table>
        <caption>{title}</caption>
        <thead>
          <tr>
            {titles.map((column, index) => (
              <th class={classOf(index)}>{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((cells) => (
            <tr>
              {cells.map((cell, index) => (
                <td class={classOf(index)} data-title={index > 0 ? titles[index] : undefined}>
                  {cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
