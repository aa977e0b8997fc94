import type { JsonObject } from './json.ts';
import type { Hints } from './tool.ts';

export interface SchemaIssue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

type Checked<Value> =
  | { readonly value: Value; readonly issues?: undefined }
  | { readonly issues: readonly SchemaIssue[] };

/** What Pegboard needs of https://standardschema.dev, so that no schema library has to be installed. */
export interface StandardSchema<Value = unknown> {
  readonly '~standard': {
    readonly validate: (value: unknown) => Checked<Value> | Promise<Checked<Value>>;
    readonly jsonSchema: {
      readonly input: (options: { target: 'draft-2020-12' }) => Record<string, unknown>;
    };
    readonly types?: { readonly output: Value } | undefined;
  };
}

export type JsonSchema = { readonly [keyword: string]: unknown; readonly '~standard'?: undefined };

type Scalars = { string: string; number: number; integer: number; boolean: boolean; null: null };
type RequiredIn<Schema> = Schema extends { required: readonly (infer Key)[] } ? Key : never;
type Flat<Value> = { [Key in keyof Value]: Value[Key] };
type Fields<Properties, Needed> = Flat<
  { -readonly [Key in keyof Properties as Extract<Key, Needed>]: Described<Properties[Key]> } & {
    -readonly [Key in keyof Properties as Exclude<Key, Needed>]?: Described<Properties[Key]>;
  }
>;

/** The type that a JSON Schema written in place describes. What it cannot tell is `unknown`. */
type Described<Schema> = Schema extends { enum: readonly (infer Value)[] }
  ? Value
  : Schema extends { type: infer Name extends keyof Scalars }
    ? Scalars[Name]
    : Schema extends { type: 'array'; items: infer Item }
      ? Described<Item>[]
      : Schema extends { type: 'object'; properties: infer Properties }
        ? Fields<Properties, RequiredIn<Schema>>
        : unknown;

export type ArgumentsOf<Input> =
  Input extends StandardSchema<infer Value>
    ? Value
    : unknown extends Described<Input>
      ? JsonObject
      : Described<Input>;

export interface ToolContext {
  /** Aborted when the caller cancels or the time is up. */
  readonly signal: AbortSignal;
  /** The id of the caller's key or token, or `owner` for the program itself. */
  readonly caller: string;
}

/** A function of the host program, offered as a tool. */
export interface BuiltinTool<Input = StandardSchema | JsonSchema, Args = never> {
  readonly name: string;
  readonly description?: string;
  /** A JSON Schema, or a Standard Schema that has a JSON Schema form. Left out, the tool takes no arguments. */
  readonly input?: Input;
  readonly annotations?: Hints;
  /** Seconds. 60 unless given. */
  readonly timeout?: number;
  /** Gives a string, a JSON value or a whole MCP result. What it throws becomes a result with `isError`. */
  readonly run: (args: Args, context: ToolContext) => unknown;
}
