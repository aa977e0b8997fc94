// Draws the comparisons of a run: `node bench/plot.mjs [RESULTS] > plot.svg`.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { rounded } from './report.mjs';

const [LABEL, BAR, WIDTH, LINE, MARGIN] = [170, 470, 720, 20, 16];
const STYLE = `
  text { font: 13px system-ui, sans-serif; fill: #1f2328 }
  .title { font-weight: 600 }
  .ours { fill: #0b7a75 }
  .floor { fill: none; stroke: #a8b1ba }
  .peer { fill: #a8b1ba }`;

const file = process.argv[2] ?? join(import.meta.dirname, '.results', 'results.json');
const figures = JSON.parse(readFileSync(file, 'utf8')).figures.filter(({ ratio }) => ratio !== undefined);

const escape = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
const text = (x, y, words, attributes = '') => `<text x="${x}" y="${y}"${attributes}>${escape(words)}</text>`;

const shapes = [];
let y = MARGIN;
for (const { title, unit, contenders } of figures) {
  shapes.push(text(MARGIN, (y += LINE), `${title} (${unit})`, ' class="title"'));
  const longest = Math.max(...contenders.map(({ value }) => value));
  for (const { name, isOurs, value } of contenders) {
    const width = Math.max(1, Math.round((value / longest) * BAR));
    shapes.push(
      text(LABEL, (y += LINE), name, ' text-anchor="end"'),
      `<rect x="${LABEL + 8}" y="${y - 12}" width="${width}" height="14" class="${{ true: 'ours', false: 'peer' }[isOurs] ?? 'floor'}"/>`,
      text(LABEL + 14 + width, y, rounded(value)),
    );
  }
  y += MARGIN;
}

console.log(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${y + MARGIN}" width="${WIDTH}" role="img">
<title>Pegboard beside its peers. Shorter is better, and each case has its own scale.</title>
<style>${STYLE}</style>
<rect width="100%" height="100%" fill="#fff"/>
${shapes.join('\n')}
</svg>`);
