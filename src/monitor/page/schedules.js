// The jobs that a deploy does not run.

import {badge, columns, el, note, section} from './dom.js';
import {ago, ahead, allServices, colourOf, isTrouble, outcomeOf} from './words.js';

const labelled = (label, ...content) => el('span', el('span.narrow', `${label} `), content);

function history(runs) {
  return el('span.runs', runs.toReversed().map((run) => {
    const {tone, label} = outcomeOf(run), title = `${label}: ${run.name}`;
    return el(`i.${tone}`, {role: 'img', 'aria-label': title, title});
  }));
}

function jobRow({name, stack, schedule}, status, now) {
  const runs = schedule.runs ?? [], [last] = runs;
  return el('article', {'data-job': name},
    el('div.row',
      el('span.name', el('i.swatch', colourOf(stack, status)), name),
      el('span.when',
        schedule.cron ? [el('code', schedule.cron), ' ', schedule.timezone] : 'By hand'),
      schedule.next_run ? labelled('Next', ahead(schedule.next_run, now))
        : el('span.wide', '–'),
      labelled('Last success', ago(schedule, 'last_success') ?? 'never'),
      el('span.outcome', last ? [badge(outcomeOf(last)), history(runs)] : 'No run yet')),
    last && isTrouble(outcomeOf(last)) && el('div.notes',
      note('bad', [last.name, el('span', ago(last, 'time'))],
        last.message && el('p.message', last.message))));
}

export function schedules(status, {now}) {
  const jobs = allServices(status).filter(({schedule}) => schedule);
  return jobs.length > 0 && section('schedules', 'Schedules', null,
    el('div.card', columns('Job', 'Schedule', 'Next run', 'Last success', 'Last runs'),
      jobs.map((job) => jobRow(job, status, now))));
}
