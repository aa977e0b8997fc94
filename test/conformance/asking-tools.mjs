import { randomUUID } from 'node:crypto';
import {
  CLIENT_CAPABILITIES_META_KEY,
  inputRequired,
  INVALID_PARAMS,
  ProtocolError,
} from '@modelcontextprotocol/server';
import { object, said, STRING, text } from './content.mjs';

// For a legacy client, the SDK turns an `input_required` result into requests on the call's stream.

export const form = (message, properties, required) => ({
  method: 'elicitation/create',
  params: { message, requestedSchema: object(properties, required) },
});
const sample = (prompt) => ({
  method: 'sampling/createMessage',
  params: { messages: [{ role: 'user', content: text(prompt) }], maxTokens: 100 },
});
const ROOTS = { method: 'roots/list', params: {} };
const NAME = form('What is your name?', { name: STRING });
const STATE = randomUUID();

/** Asks until every question has an answer, and then repeats the answers. */
export function ask({ mcpReq }, inputRequests, requestState) {
  const answers = mcpReq.inputResponses ?? {};
  if (!Object.keys(inputRequests).every((key) => answers[key]))
    return inputRequired({ inputRequests, requestState });
  if (mcpReq.requestState() !== requestState)
    throw new ProtocolError(INVALID_PARAMS, 'The state was changed.');
  return said(`${requestState ? 'state-ok ' : ''}${JSON.stringify(answers)}`);
}

const asking = (questions, state) => ({ run: (_args, context) => ask(context, questions, state) });
const choices = (...values) => values.map((value) => ({ const: value, title: value.toUpperCase() }));

const DEFAULTS = {
  name: { type: 'string', default: 'John Doe' },
  age: { type: 'integer', default: 30 },
  score: { type: 'number', default: 95.5 },
  status: { type: 'string', enum: ['active', 'inactive', 'pending'], default: 'active' },
  verified: { type: 'boolean', default: true },
};
const OPTIONS = { type: 'string', enum: ['option1', 'option2', 'option3'] };
const ENUMS = {
  untitledSingle: OPTIONS,
  titledSingle: { type: 'string', oneOf: choices('value1', 'value2') },
  legacyEnum: { type: 'string', enum: ['opt1', 'opt2', 'opt3'], enumNames: ['One', 'Two', 'Three'] },
  untitledMulti: { type: 'array', items: OPTIONS },
  titledMulti: { type: 'array', items: { anyOf: choices('value1', 'value2') } },
};

export const ASKING_TOOLS = {
  test_sampling: {
    inputSchema: object({ prompt: STRING }),
    run: ({ prompt }, context) => ask(context, { reply: sample(prompt) }),
  },
  test_elicitation: {
    inputSchema: object({ message: STRING }),
    run: ({ message }, context) => ask(context, { user: form(message, { username: STRING, email: STRING }) }),
  },
  test_elicitation_sep1034_defaults: asking({ user: form('Check these values.', DEFAULTS, []) }),
  test_elicitation_sep1330_enums: asking({ user: form('Choose.', ENUMS, []) }),
  test_streaming_elicitation: asking({ user_name: NAME }),
  test_missing_capability: asking({ reply: sample('Say anything.') }),
  test_input_required_result_elicitation: asking({ user_name: NAME }),
  test_input_required_result_sampling: asking({ capital_question: sample('What is the capital of France?') }),
  test_input_required_result_list_roots: asking({ client_roots: ROOTS }),
  test_input_required_result_request_state: asking(
    { confirm: form('Go on?', { ok: { type: 'boolean' } }) },
    STATE,
  ),
  test_input_required_result_tampered_state: asking(
    { confirm: form('Go on?', { ok: { type: 'boolean' } }) },
    STATE,
  ),
  test_input_required_result_multiple_inputs: asking(
    { user_name: NAME, greeting: sample('Greet the user.'), client_roots: ROOTS },
    STATE,
  ),
  test_input_required_result_multi_round: {
    run: (_args, context) =>
      context.mcpReq.requestState() === undefined
        ? ask(context, { step1: NAME }, 'first')
        : ask(context, { step2: form('Which colour?', { color: STRING }) }, 'second'),
  },
  ask_for_ever: { run: () => inputRequired({ inputRequests: { roots: ROOTS } }) },
  test_input_required_result_capabilities: {
    run(_args, context) {
      const canElicit = context.mcpReq.envelope?.[CLIENT_CAPABILITIES_META_KEY]?.elicitation;
      return ask(context, { name: canElicit ? NAME : sample('Guess a name.') });
    },
  },
};
