// A picture of each node: its CPU, the room that is reserved, and its tasks.

import {badge, el, section} from './dom.js';
import {allServices, capital, colourOf, count, isUnplaced, rounded, shortName} from './words.js';

const SERVICES_SHOWN = 30;
const CPUS_DRAWN = 32;
const GIB = 2 ** 30;

export function stateOfNode({healthy, state, availability, reachability}) {
  if (!healthy) {
    return {tone: 'bad', rank: 0, label: capital(state === 'ready' ? reachability : state)};
  }
  if (availability === 'active') return {tone: 'good', rank: 2, label: 'Active'};
  return {tone: 'idle', rank: 1, label: availability === 'drain' ? 'Drained' : 'Paused'};
}

// With `parts`, the bar has a mark between each two of them.
function meter(title, reserved, total, unit, parts = 1) {
  const known = reserved != null, share = Math.min(reserved / total, 1);
  return total > 0 && el('div.meter',
    el('p', title, el('span', known && [el('b', rounded(reserved)), ' of '], rounded(total), unit)),
    known && el(share > 0.9 ? 'div.bar.full' : 'div.bar',
      {style: `--share: ${share}; --parts: ${parts};`, 'aria-hidden': 'true'}));
}

// One box for the tasks of a service that are in the same state.
function boxes(tasks, status) {
  const groups = new Map();
  for (const task of tasks) {
    const key = `${task.service} ${task.state}`;
    groups.set(key, {...task, number: (groups.get(key)?.number ?? 0) + 1});
  }
  const rest = groups.size - SERVICES_SHOWN;
  return el('ul.boxes',
    [...groups.values()].slice(0, SERVICES_SHOWN).map(({service, stack, state, number}) =>
      el(state === 'running' ? 'li.box' : 'li.box.unsettled', colourOf(stack, status),
        {title: `${service}: ${count(number, 'task')} ${state}`},
        stack && el('span', `${stack} `), shortName(service, stack),
        number > 1 && el('span', ` ×${number}`))),
    rest > 0 && el('li.detail', `and ${rest} more`),
    !groups.size && el('li.detail', 'No tasks'));
}

function nodeCard(node, status) {
  const {cpus, memory_bytes: memory, reserved_memory_bytes: reserved} = node;
  const state = stateOfNode(node);
  return el(`article.node.card.${state.tone}`, {'data-node': node.name},
    el('header', el('h3', node.name), badge(state)),
    el('p.detail', el('code.cpu', node.platform.replace(/^linux\//, '')), ` ${node.role}`),
    meter('CPUs', node.reserved_cpus, cpus, '', cpus <= CPUS_DRAWN ? Math.ceil(cpus) : 1),
    meter('Memory', reserved == null ? null : reserved / GIB, memory / GIB, ' GiB'),
    boxes(node.tasks ?? [], status));
}

function unplacedCard(status) {
  const tasks = allServices(status).flatMap(({name, stack, tasks: own = []}) =>
    own.filter(isUnplaced).map(({state}) => ({service: name, stack, state})));
  return tasks.length > 0 && el('article.node.unplaced',
    el('header', el('h3', 'No node')),
    el('p.detail', `${count(tasks.length, 'task')} cannot be placed`), boxes(tasks, status));
}

export function nodes(status) {
  const hasRoom = status.nodes.some((node) => node.reserved_cpus != null);
  return section('nodes', 'Nodes', hasRoom && 'Bars show what tasks reserve, not what they use',
    el('div.nodes', status.nodes.map((node) => nodeCard(node, status)), unplacedCard(status)));
}
