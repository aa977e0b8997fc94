import { expect, test } from 'vitest';
import { yieldsOf } from '../../src/openapi/yields.ts';

const TEXT = { type: 'string' };
const ref = (name) => ({ $ref: `#/definitions/${name}` });
const document = {
  definitions: {
    Base: { properties: { id: TEXT } },
    Order: { allOf: [ref('Base'), { properties: { buyer: ref('Buyer') } }] },
    Buyer: { properties: { id: TEXT, lastOrder: ref('Order') } },
    Loop: { oneOf: [ref('Loop'), ref('Loop')] },
    Page: { properties: { next: TEXT, results: { type: 'array', items: ref('Order') } } },
  },
  responses: { Orders: { content: { 'text/csv': {}, 'application/hal+json': { schema: ref('Page') } } } },
};

test.each([
  ['Swagger', { 200: { schema: ref('Page') } }],
  ['OpenAPI', { 404: { schema: ref('Buyer') }, '2XX': { $ref: '#/responses/Orders' } }],
])('%s: a page is looked through, and things within things lie deeper', (_, responses) => {
  expect(yieldsOf(document, { responses })).toEqual([
    { names: ['Page'], fields: ['next', 'results'], depth: 0 },
    { names: ['results', 'Order'], fields: ['id', 'buyer'], depth: 0 },
    { names: ['buyer', 'Buyer'], fields: ['id', 'lastOrder'], depth: 1 },
  ]);
});

test.each([
  undefined,
  7,
  ref('Missing'),
  ref('Loop'),
  { $ref: 'other.json' },
  { properties: [null], allOf: 'x' },
])('a faulty schema yields nothing (%j)', (schema) =>
  expect(yieldsOf(document, { responses: { 200: { schema } } })).toEqual([]),
);
