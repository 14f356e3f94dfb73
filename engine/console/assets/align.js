// Matches up two lists of strings, by Myers's algorithm.

// Past this many changes, all between the first and the last counts as changed.
const CHANGES_MAX = 2000;

const range = (from, to) => Array.from({ length: to - from }, (_, i) => from + i);

// For each number of changes, how far into `old` each diagonal has come.
function search(old, fresh) {
  const rounds = [];
  for (let changes = 0; changes <= CHANGES_MAX; changes++) {
    const round = new Int32Array(changes + 1);
    rounds.push(round);
    for (let k = 0; k <= changes; k++) {
      let i =
        changes === 0
          ? 0
          : isAddition(rounds[changes - 1], k)
            ? rounds[changes - 1][k]
            : rounds[changes - 1][k - 1] + 1;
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

function trace(rounds, i, j) {
  const pairs = [];
  for (let changes = rounds.length - 1; changes > 0; changes--) {
    const k = (changes + i - j) / 2;
    const last = rounds[changes - 1];
    const adds = isAddition(last, k);
    while (i > (adds ? last[k] : last[k - 1] + 1)) pairs.push([--i, --j]);
    pairs.push(adds ? [null, --j] : [--i, null]);
  }
  while (i > 0) pairs.push([--i, --j]);
  return pairs.reverse();
}

// Returns pairs of places, in order: [i, j] for what stays, [i, null] for what goes and [null, j] for what comes.
export function align(old, fresh) {
  const rounds = search(old, fresh);
  if (rounds) return trace(rounds, old.length, fresh.length);
  const shorter = Math.min(old.length, fresh.length);
  let start = 0;
  let end = 0;
  while (start < shorter && old[start] === fresh[start]) start++;
  while (start + end < shorter && old.at(-1 - end) === fresh.at(-1 - end)) end++;
  return [
    ...range(0, start).map((i) => [i, i]),
    ...range(start, old.length - end).map((i) => [i, null]),
    ...range(start, fresh.length - end).map((j) => [null, j]),
    ...range(-end, 0).map((back) => [old.length + back, fresh.length + back]),
  ];
}
