// A field in which a team is found by its name.

import {debounced, element} from './common.js';

export const wordsFor = (team) => `${team.name} (team ${team.number})`;

const numberIn = (text) => text.match(/^\d+$|(?<=\(team )\d+(?=\)$)/)?.[0];

/** `search` gives the teams that are like some text. */
export function offerTeams(input, search) {
  const list = element('datalist', {id: `${input.form?.id ?? 'rules'}-teams`});
  input.after(list);
  input.setAttribute('list', list.id);
  input.addEventListener(
      'input', debounced(async () => {
        const text = input.value.trim();
        if (!text || text.endsWith(')')) return;
        const teams = await search(text).catch(() => []);
        list.replaceChildren(...teams.map((team) => new Option('', wordsFor(team))));
      }));
}

/** Gives the number of the team that is meant, or throws. */
export async function findTeam(typed, search) {
  const text = typed.trim();
  if (!text || numberIn(text)) return Number(numberIn(text) ?? 0);
  const teams = await search(text);
  const meant = teams.find((team) => team.name.toLowerCase() === text.toLowerCase());
  if (meant) return meant.number;
  const hint =
      teams.length ? `Is it ${teams.map(wordsFor).join(', or ')}?` : 'Leave it blank for none.';
  throw new Error(`No team has that name. ${hint}`);
}

/** Its name too, if a server can give that. */
export async function describeTeam(number, search) {
  const teams = number ? await search(String(number)).catch(() => []) : [];
  const team = teams.find((each) => each.number === number);
  return team && wordsFor(team);
}
