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
  return (
    <section class="panel table" aria-label={title} tabIndex={0}>
      <table>
        <caption>{title}</caption>
        <thead>
          <tr>
            {columns.map((column, index) => (
              <th class={classOf(index)}>{column.replace(/^#/, '')}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((cells) => (
            <tr>
              {cells.map((cell, index) => (
                <td class={classOf(index)}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
