export { commandHooks, type CommandHooksOptions } from './command-hooks.js';
export {
  commandHooksShape,
  type CommandHook,
  type CommandHooks,
  type HookEvent,
  type HookGroup,
} from './declaration.js';
