// Matches up two lists of strings, by Myers's algorithm.

// Past this many changes, the lists are split where they plainly agree.
const CHANGES_MAX = 2000;

const range = (from, to) => Array.from({ length: to - from }, (_, i) => from + i);

// For each number of changes, how far into `old` each diagonal has come.
function search(old, fresh) {
  const rounds = [];
  for (let changes = 0; changes <= CHANGES_MAX; changes++) {
    const round = new Int32Array(changes + 1);
    rounds.push(round);
    for (let k = 0; k <= changes; k++) {
      let i = changes === 0 ? 0 : startOf(rounds[changes - 1], k);
      let j = i + changes - 2 * k;
      for (; i < old.length && j < fresh.length && old[i] === fresh[j]; j++) i++;
      round[k] = i;
      if (i >= old.length && j >= fresh.length) return rounds;
    }
  }
  return null;
}

// `k` counts the removals among the changes.
function isAddition(lastRound, k) {
  return k === 0 || (k < lastRound.length && lastRound[k - 1] < lastRound[k]);
}

// How far into `old` a diagonal is right after its last change.
function startOf(lastRound, k) {
  return isAddition(lastRound, k) ? lastRound[k] : lastRound[k - 1] + 1;
}

function trace(rounds, i, j) {
  const pairs = [];
  for (let changes = rounds.length - 1; changes > 0; changes--) {
    const k = (changes + i - j) / 2;
    const last = rounds[changes - 1];
    while (i > startOf(last, k)) pairs.push([--i, --j]);
    pairs.push(isAddition(last, k) ? [null, --j] : [--i, null]);
  }
  while (i > 0) pairs.push([--i, --j]);
  return pairs.reverse();
}

// The places of an item that each list has exactly once, from the middle of all such items.
function landmarkOf(old, fresh) {
  function onlyPlaces(list) {
    const places = new Map();
    list.forEach((item, i) => places.set(item, places.has(item) ? null : i));
    return places;
  }
  const inFresh = onlyPlaces(fresh);
  const shared = [...onlyPlaces(old)]
    .map(([item, i]) => [i, inFresh.get(item)])
    .filter(([i, j]) => i != null && j != null);
  return shared[shared.length >> 1];
}

function shifted(pairs, oldBy, freshBy) {
  return pairs.map(([i, j]) => [i == null ? null : i + oldBy, j == null ? null : j + freshBy]);
}

function alignUnlike(old, fresh) {
  const rounds = old.length > 0 && fresh.length > 0 && search(old, fresh);
  if (rounds) return trace(rounds, old.length, fresh.length);
  const [i, j] = landmarkOf(old, fresh) ?? [];
  if (i == null) return [...old.map((_, gone) => [gone, null]), ...fresh.map((_, come) => [null, come])];
  return [...align(old.slice(0, i), fresh.slice(0, j)), ...shifted(align(old.slice(i), fresh.slice(j)), i, j)];
}

// Returns pairs of places, in order: [i, j] for what stays, [i, null] for what goes and [null, j] for what comes.
export function align(old, fresh) {
  const shorter = Math.min(old.length, fresh.length);
  let start = 0;
  let end = 0;
  while (start < shorter && old[start] === fresh[start]) start++;
  while (start + end < shorter && old.at(-1 - end) === fresh.at(-1 - end)) end++;
  const middle = (list) => list.slice(start, list.length - end);
  return [
    ...range(0, start).map((i) => [i, i]),
    ...shifted(alignUnlike(middle(old), middle(fresh)), start, start),
    ...range(-end, 0).map((back) => [old.length + back, fresh.length + back]),
  ];
}

// The same as a list of {gone, come, kept}: the places that go and come before each pair that stays. The last has no `kept`.
export function hunksOf(pairs) {
  const hunks = [{ gone: [], come: [] }];
  for (const [i, j] of pairs) {
    const hunk = hunks.at(-1);
    if (j == null) hunk.gone.push(i);
    else if (i == null) hunk.come.push(j);
    else {
      hunk.kept = [i, j];
      hunks.push({ gone: [], come: [] });
    }
  }
  return hunks;
}
