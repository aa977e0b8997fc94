import * as z from 'zod';
import { memoize } from '../../io/lazy.ts';
import type { Rate } from '../../model/access.ts';
import { asObject } from '../../model/json.ts';
import type { Selection } from '../../model/selection.ts';
import type { RestUpstream } from '../../model/upstream.ts';
import { restUpstream } from '../document.ts';
import type { InputFile } from '../files.ts';
import { GATEWAY, isDocument } from '../kind.ts';
import { error, failed, type Outcome } from '../outcome.ts';
import { url } from '../schema/values.ts';
import { checkOutline, fillReferences } from './references.ts';
import { HARMLESS, section, toggle, validateSettings } from './settings.ts';
import {
  globalShape,
  HARMLESS_GLOBALS,
  type HeaderTransform,
  headersOf,
  upstreamSection,
} from './upstream.ts';

/** What a Tyk API supplies to the proxies that are sliced from it. */
export interface Api {
  upstream: RestUpstream;
  marks?: Selection['marks'];
  rateLimit?: Rate;
  transform?: HeaderTransform;
}

const mark = toggle({}, ['ignoreCase']);

const settings = section({
  upstream: upstreamSection(url),
  middleware: section({
    // CORS and exemptions from authentication face the API's own clients, as its `server` does.
    global: section(globalShape, [...HARMLESS_GLOBALS, 'cors']).optional(),
    operations: z
      .record(
        z.string(),
        section({ allow: mark, block: mark, internal: mark }, [
          ...HARMLESS,
          'ignoreAuthentication',
        ]).nullable(),
      )
      .optional(),
  }).optional(),
});

export const readApi = memoize((file: InputFile): Outcome<Api> => {
  const data = asObject(file.data().value);
  const at = { file: file.path, path: [GATEWAY] };
  const filled = fillReferences(file, ['info', 'server']);
  const checked = filled.value ? validateSettings(settings, filled.value, at) : failed(...filled.diagnostics);
  const faults = [...checkOutline(file, false), ...checked.diagnostics];
  if (!isDocument(data))
    faults.push(error('invalid-setting', 'an API needs `openapi`, such as 3.0.3', { file: file.path }));
  if (!checked.value || faults.length > 0) return { diagnostics: faults };

  const { upstream, middleware } = checked.value;
  const operations = Object.entries(middleware?.operations ?? {});
  const allowed = operations.flatMap(([id, marks]) => (marks?.allow ? id : []));
  const hidden = operations.flatMap(([id, marks]) => (marks?.block || marks?.internal ? id : []));
  const transform = middleware?.global?.transformRequestHeaders;
  const document = { location: file.path, data, ...(file.confined && { confined: true }) };
  return {
    diagnostics: [],
    value: {
      upstream: {
        ...restUpstream(document),
        baseUrl: upstream.url,
        auth: upstream.authentication,
        headers: headersOf(transform),
      },
      marks: { hidden, ...(allowed.length > 0 && { allowed }) },
      rateLimit: upstream.rateLimit,
      transform,
    },
  };
});
