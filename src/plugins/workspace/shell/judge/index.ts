export { judgeCommand } from './judge.js';
export { matchesCommand } from './match.js';
