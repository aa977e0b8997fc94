// Everything that Pegboard keeps in Redis, and the scripts that change it. Each script is one atomic round trip.

/** Raise it when older nodes could no longer read what these scripts write. */
export const FORMAT = '1';

export const COUNTER_PREFIX = 'pegboard:count:';

/**
 * - `meta`: the format, the secret, the mutex's last holder, and `head`, a random value that every write changes.
 * - `revisions`: for each entry, the microsecond of its last change by Redis's clock.
 * - `texts`: for each entry that is not deleted, its text.
 * - `mutex`: its holder, until the lease runs out.
 */
export const KEYS = ['meta', 'revisions', 'texts', 'mutex'].map((name) => `pegboard:${name}`);

const PRELUDE = `
  local meta, revisions, texts, mutex = unpack(KEYS)
  local function revisionOf(name) return tonumber(redis.call('HGET', revisions, name) or 0) end
  local function put(name, revision, hasText, text)
    if hasText == '1' then redis.call('HSET', texts, name, text) else redis.call('HDEL', texts, name) end
    redis.call('HSET', revisions, name, string.format('%.0f', revision))
  end`;

const STORE_SCRIPTS = {
  survey: `
    local format, secret, knownHead, newHead = unpack(ARGV)
    if redis.call('EXISTS', meta) == 0 then
      redis.call('HSET', meta, 'format', format, 'secret', secret, 'head', newHead)
    end
    local state = redis.call('HMGET', meta, 'format', 'secret', 'head')
    if state[1] == format and state[3] ~= knownHead then state[4] = redis.call('HGETALL', revisions) end
    return state`,

  fetch: `return { revisionOf(ARGV[1]), redis.call('HGET', texts, ARGV[1]) }`,

  write: `
    local newHead, holder, expected, name, hasText, text = unpack(ARGV)
    local current, time = revisionOf(name), redis.call('TIME')
    if redis.call('EXISTS', meta) == 0 then return 0 end
    if holder ~= '' and redis.call('HGET', meta, 'holder') ~= holder then return 0 end
    if expected ~= '' and current ~= tonumber(expected) then return 0 end
    local revision = math.max(time[1] * 1000000 + time[2], current + 1)
    redis.call('HSET', meta, 'head', newHead)
    put(name, revision, hasText, text)
    return revision`,

  restore: `
    if redis.call('EXISTS', meta) == 0 then return end
    redis.call('HSET', meta, 'head', ARGV[1])
    for i = 2, #ARGV, 4 do
      local name, revision = ARGV[i], tonumber(ARGV[i + 1])
      if revision > revisionOf(name) then put(name, revision, ARGV[i + 2], ARGV[i + 3]) end
    end`,

  acquire: `
    if redis.call('EXISTS', meta) == 0 then return 0 end
    if not redis.call('SET', mutex, ARGV[1], 'NX', 'PX', ARGV[2]) then return 0 end
    redis.call('HSET', meta, 'holder', ARGV[1])
    return 1`,

  // A lease of 0 releases the mutex.
  lease: `if redis.call('GET', mutex) == ARGV[1] then redis.call('PEXPIRE', mutex, ARGV[2]) end`,
};

/** The same windows as in local-counters.ts. ARGV holds a rate and a length in milliseconds for each key. */
const TAKE = `
  local wait = 0
  for i, key in ipairs(KEYS) do
    local length, left = tonumber(ARGV[2 * i]), redis.call('PTTL', key)
    if left > length then redis.call('PEXPIRE', key, length) end
    if left < 0 or left > length then left = length end
    if (redis.call('GET', key) or 0) + 1 > tonumber(ARGV[2 * i - 1]) then wait = math.max(wait, left, 1) end
  end
  if wait > 0 then return wait end
  for i, key in ipairs(KEYS) do
    if redis.call('INCR', key) == 1 then redis.call('PEXPIRE', key, ARGV[2 * i]) end
  end
  return 0`;

export const SCRIPTS = {
  ...Object.fromEntries(
    Object.entries(STORE_SCRIPTS).map(([name, lua]) => [name, { lua: `${PRELUDE}\n${lua}` }]),
  ),
  take: { lua: TAKE },
};

/** What each script gives. */
export interface Replies {
  /** The names and revisions, in turns, come only if the head is not the known one. */
  survey: [format: string | null, secret: string, head: string, revisions?: string[]];
  fetch: [revision: number, text: string | null];
  /** The new revision, or 0 if another writer came between. */
  write: number;
  restore: null;
  acquire: 0 | 1;
  lease: null;
  /** The milliseconds to wait. */
  take: number;
}
