import { ElicitRequestSchema, ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { describe, expect, test } from 'vitest';
import { serve, writeFiles } from '../support/cli.ts';
import { connectHttp, connectStdio, ERAS, namesOf, textOf } from '../support/clients.ts';
import { apiProject, documentOf, fixtureProject } from './support.ts';

const TRANSPORTS = {
  http: async (era, { cwd }, options) =>
    connectHttp(era, `${(await serve([], { cwd })).origin}/mcp`, options),
  stdio: (era, { cwd }, options) => connectStdio(era, [], { cwd, ...options }),
};

describe.each(ERAS.flatMap((era) => Object.keys(TRANSPORTS).map((transport) => [era, transport])))(
  'the official %s client over %s',
  (era, transport) => {
    const connect = (project, options = {}) => TRANSPORTS[transport](era, project, options);
    const call = (client, name, options = {}) =>
      era === 'legacy' ? client.callTool({ name }, undefined, options) : client.callTool({ name }, options);

    test('lists, calls, cancels, and hears that the list has changed', async () => {
      const project = await apiProject();
      const client = await connect(project);
      let notices = 0;
      const notice =
        era === 'legacy' ? ToolListChangedNotificationSchema : 'notifications/tools/list_changed';
      client.setNotificationHandler(notice, () => notices++);
      if (era === 'modern') await client.listen({ toolsListChanged: true });

      expect(client.getServerVersion().name).toBe('pegboard');
      expect(await namesOf(client)).toEqual(['quick', 'slow']);
      expect(textOf(await call(client, 'quick'))).toBe('quick reply');
      await expect(call(client, 'missing')).rejects.toMatchObject({ code: -32602 });

      const controller = new AbortController();
      const cancelled = call(client, 'slow', { signal: controller.signal }).catch(() => 'cancelled');
      await expect.poll(() => project.held.length).toBe(1);
      controller.abort();
      expect(await cancelled).toBe('cancelled');
      await expect.poll(() => project.held[0].destroyed).toBe(true);

      writeFiles(project.cwd, { 'api.json': documentOf(project.upstream.url, ['quick', 'slow', 'young']) });
      await expect.poll(() => notices).toBeGreaterThan(0);
      expect(await namesOf(client)).toEqual(['quick', 'slow', 'young']);
    });

    test("gets progress, and answers a modern upstream's questions over several rounds", async () => {
      const asked = [];
      const setUp = (client) =>
        client.setRequestHandler(
          era === 'legacy' ? ElicitRequestSchema : 'elicitation/create',
          ({ params }) => {
            asked.push(params.message);
            return { action: 'accept', content: { name: 'Ada', color: 'green' } };
          },
        );
      const client = await connect(await fixtureProject(), { capabilities: { elicitation: {} }, setUp });

      const steps = [];
      await call(client, 'test_tool_with_progress', { onprogress: ({ progress }) => steps.push(progress) });
      // The SDKs drop a notification that reaches them in one read with its call's result.
      expect([0, 50, 100]).toEqual(expect.arrayContaining(steps));
      expect(steps[0]).toBe(0);

      expect(textOf(await call(client, 'test_input_required_result_multi_round'))).toMatch(/state-ok.*green/);
      expect(asked).toEqual(['What is your name?', 'Which colour?']);
    });
  },
);
