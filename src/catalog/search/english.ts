// What search knows of English. Nothing here belongs to one API or one field of business.

const list = (words: string): string[] => words.trim().split(/\s+/);

export const STOP_WORDS = new Set(
  list(`a about all also am an and any are as at be been being but by can could did do does for from had has have he her
  here him his how if in into is it its just let many may much must need not of on one or our please s she should so some
  something t than that the their them then there these they this those to us want was we were what when where
  which while who whom whose why will with would you your`),
);

export type Action = 'read' | 'create' | 'update' | 'delete';

/** What a verb does. A question reads. */
const VERBS: Readonly<Record<Action, readonly string[]>> = {
  read: list(`get list show find search fetch retrieve return read view see tell give display describe download browse count
    query lookup look check what which who whose when where how is are does did`),
  create: list(
    `create add make new append insert post send upload submit invite register attach put save write`,
  ),
  update: list(
    `update change edit modify rename set patch replace mark move adjust increase decrease turn switch`,
  ),
  delete: list(`delete remove clear erase drop destroy discard purge revoke cancel`),
};

const ACTIONS = new Map(
  Object.entries(VERBS).flatMap(([action, verbs]) => verbs.map((verb) => [verb, action as Action] as const)),
);

export const actionOf = (word: string): Action | undefined =>
  ACTIONS.get(word) ?? ACTIONS.get(word.replace(/s$/, ''));

/** What APIs call the thing that a person's name stands for. */
export const PERSON_WORDS = list('person user customer');

export const SEARCH_WORDS = list('search find lookup query typeahead autocomplete');

/** The last word of an argument that identifies something. */
export const ID_WORDS = list('id gid uid uuid guid sid uri urn arn slug identifier');

/** The last word of an argument that identifies something if the word before it is a kind of thing. */
export const KEY_WORDS = list('key number code ref');

/** Words in a path or a name that say nothing of what the tool is about. */
export const FILLER_WORDS = list('api v json get list create update delete');

export const SYNONYMS: readonly (readonly string[])[] = [
  'create add make',
  'add append insert put',
  'delete remove erase clear destroy',
  'update change edit modify rename set',
  'search find lookup',
  'send post',
  'save write store',
  'copy duplicate clone',
  'start begin launch run trigger',
  'stop cancel abort end',
  'enable activate',
  'disable deactivate',
  'restore recover undelete',
  'latest newest recent last',
  'current now',
  'top best popular favorite favourite',
  'similar related',
  'detail information info',
  'image picture photo',
  'folder directory',
  'email mail',
  'user member person',
].map(list);
