import type * as z from 'zod';
import type * as Options from '../options.ts';
import type { policy } from './callers.ts';
import type { optionsOutline, proxy } from './project.ts';
import type { remoteSource, restSource, stdioSource } from './sources.ts';

// The library's types are written out, so that its users need no zod. This fails to compile where a key is in only one.

type OnlyInOne<A, B> = Exclude<keyof A, keyof B> | Exclude<keyof B, keyof A>;
type None<Keys extends never[]> = Keys;
type Outline = z.input<typeof optionsOutline>;

export type Agreement = None<
  [
    OnlyInOne<Options.GatewayOptions, Omit<Outline, '$schema'>>,
    OnlyInOne<Options.ServerOptions, NonNullable<Outline['server']>>,
    OnlyInOne<Options.KeyOptions, NonNullable<Outline['keys']>[number]>,
    OnlyInOne<Options.JwtOptions, NonNullable<Extract<Outline['auth'], object>['jwt']>>,
    OnlyInOne<Options.PolicyOptions, z.input<typeof policy>>,
    OnlyInOne<Options.GrantOptions, z.input<typeof policy>['proxies'][string]>,
    OnlyInOne<Options.ProxyOptions, z.input<typeof proxy>>,
    OnlyInOne<Options.RestSourceOptions, z.input<typeof restSource>>,
    OnlyInOne<Options.StdioSourceOptions, z.input<typeof stdioSource>>,
    OnlyInOne<Options.RemoteSourceOptions, z.input<typeof remoteSource>>,
  ]
>;
