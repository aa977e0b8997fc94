import { BoundedMap } from '../io/bounded-map.ts';
import { memoize } from '../io/lazy.ts';
import type { Guard, RuleKind } from '../model/access.ts';
import { OWNER, type Rights, type Subject } from '../model/call.ts';
import type { ProxyConfig } from '../model/config.ts';
import type { Layer, Meter } from './merge.ts';
import { compileRule, isAbout, type NameTest, passes } from './names.ts';

/** What one kind of request has to pass, whoever sends it. */
export interface Demands {
  /** A method that it needs and may not use. */
  readonly forbiddenMethod: string | undefined;
  readonly guards: readonly Guard[];
  readonly meters: readonly Meter[];
  readonly timeout: number | undefined;
}

/** The rules of all callers who hold the same policies on one proxy. */
export interface Rulebook {
  readonly rights: Rights;
  demandsOf(method: string, subjects: readonly Subject[]): Demands;
}

const USES = { tools: 'tools/call', prompts: 'prompts/get', resources: 'resources/read' };
const CALLS = new Set(Object.values(USES));

/** No client works without these, so an allowed list need not name them, and only a limit on the method counts them. */
const HOUSEKEEPING =
  /^(?:initialize|server\/discover|ping|subscriptions\/listen|logging\/setLevel|notifications\/.*)$/;

const MAX_METHODS = 64;

function testsOf(layers: readonly Layer[], kind: RuleKind): NameTest[] {
  const rules = layers.flatMap((layer) => layer.rules[kind] ?? []);
  return rules.filter(({ allowed, blocked }) => allowed || blocked.length > 0).map(compileRule);
}

function rightsOf(layers: readonly Layer[], { settings }: ProxyConfig): Rights {
  const tests = {
    tools: testsOf(layers, 'tools'),
    prompts: testsOf(layers, 'prompts'),
    resources: testsOf(layers, 'resources'),
    methods: testsOf(layers, 'methods'),
  };
  if (Object.values(tests).flat().length === 0) return OWNER.rights;
  const separator = settings.prefix === 'always' ? undefined : settings.separator;
  return {
    allows: memoize((subject) => tests[subject.kind].every((test) => passes(test, subject, separator))),
    allowsMethod: (method) =>
      tests.methods.every(
        ({ isBlocked, isAllowed = () => true }) =>
          !isBlocked(method) && (HOUSEKEEPING.test(method) || isAllowed(method)),
      ),
  };
}

export function createRulebook(proxy: ProxyConfig, layers: readonly Layer[]): Rulebook {
  const rights = rightsOf(layers, proxy);
  const meters = layers.flatMap((layer) => layer.meters);

  function workOut(method: string, subjects: readonly Subject[]): Demands {
    const isCall = CALLS.has(method);
    // A resource or a prompt that is used as a tool is read or got all the same.
    const methods = isCall ? [method, ...subjects.map(({ kind }) => USES[kind])] : [method];
    function applies({ counts }: Meter): boolean {
      if (counts === 'requests') return !HOUSEKEEPING.test(method);
      if (counts === 'calls') return isCall;
      if (counts.kind === 'methods') return methods.includes(counts.name);
      return isCall && subjects.some((subject) => isAbout(counts, subject));
    }
    const guards = (proxy.access.guards ?? []).filter((guard) =>
      subjects.some((subject) => isAbout(guard, subject)),
    );
    return {
      forbiddenMethod: methods.find((each) => !rights.allowsMethod(each)),
      guards,
      meters: meters.filter(applies),
      timeout: guards.flatMap(({ timeout }) => timeout ?? []).sort((a, b) => a - b)[0],
    };
  }

  const known = new BoundedMap<string, { bare: Demands; about: (subject: Subject) => Demands }>(MAX_METHODS);
  const learn = (method: string) => ({
    bare: workOut(method, []),
    about: memoize((subject: Subject) => workOut(method, [subject])),
  });

  return {
    rights,
    demandsOf(method, subjects) {
      if (subjects.length > 1) return workOut(method, subjects);
      const { bare, about } = known.obtain(method, learn);
      return subjects[0] ? about(subjects[0]) : bare;
    },
  };
}
