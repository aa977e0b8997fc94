import { setTimeout as pause } from 'node:timers/promises';
import { ASKING_TOOLS } from './asking-tools.mjs';
import { embedded, image, object, said, STRING, text, WAV } from './content.mjs';

const giving = (...content) => ({ run: () => ({ content }) });

const stepping = (steps, take) => ({
  async run(_args, { mcpReq }) {
    for (const step of steps) {
      await take(step, mcpReq);
      await pause(50);
    }
    return said('Done.');
  },
});

const logging = stepping(
  ['Tool execution started', 'Tool processing data', 'Tool execution completed'],
  (line, request) => request.log('info', line),
);

const CONTACT = {
  $schema: 'https://json-schema.org/draft/2020-12/schema',
  type: 'object',
  $defs: { address: { $anchor: 'addressDef', type: 'object', properties: { street: STRING, city: STRING } } },
  properties: {
    name: STRING,
    address: { $ref: '#/$defs/address' },
    contactMethod: { type: 'string', enum: ['phone', 'email'] },
    phone: STRING,
    email: STRING,
  },
  allOf: [{ anyOf: [{ required: ['phone'] }, { required: ['email'] }] }],
  if: { properties: { contactMethod: { const: 'phone' } }, required: ['contactMethod'] },
  // oxlint-disable-next-line unicorn/no-thenable -- a keyword of JSON Schema
  then: { required: ['phone'] },
  else: { required: ['email'] },
  additionalProperties: false,
};

export const TOOLS = {
  test_simple_text: giving(text('This is a simple text response for testing.')),
  test_image_content: giving(image),
  test_audio_content: giving({ type: 'audio', data: WAV, mimeType: 'audio/wav' }),
  test_embedded_resource: giving(
    embedded('test://embedded-resource', 'This is an embedded resource content.'),
  ),
  test_multiple_content_types: giving(
    text('Three kinds:'),
    image,
    embedded('test://mixed-content-resource', 'Text.'),
  ),
  test_error_handling: { run: () => ({ ...said('This tool always fails.'), isError: true }) },
  test_tool_with_logging: logging,
  test_logging_tool: logging,
  test_tool_with_progress: stepping([0, 50, 100], (progress, request) => {
    const progressToken = request._meta?.progressToken;
    if (progressToken === undefined) return undefined;
    return request.notify({
      method: 'notifications/progress',
      params: { progressToken, progress, total: 100 },
    });
  }),
  test_custom_headers: {
    inputSchema: object({ region: { type: 'string', 'x-mcp-header': 'Region' } }),
    run: ({ region }) => said(region),
  },
  json_schema_2020_12_tool: { inputSchema: CONTACT, ...giving(text('Noted.')) },
  ...ASKING_TOOLS,
};
