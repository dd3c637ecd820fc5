import type { Actor } from 'turnkeep';

/** Bounds on a goal, over all its turns. */
export interface GoalBudget {
  /** Default: 20. */
  turns?: number;
  tokens?: number;
  costUsd?: number;
}

export interface GoalRequest {
  objective: string;
  /** Makes the request safe to send again. */
  id?: string;
  budget?: GoalBudget;
}

/** A session's goal, as in `view().plugins.goals`. */
export interface Goal {
  id: string;
  objective: string;
  /** Only `active` starts turns. `unverified`: the verifier broke, so nobody knows whether it is met. */
  status: 'active' | 'paused' | 'met' | 'blocked' | 'out_of_budget' | 'unverified';
  /** What the verifier or the model last said, or why the goal ended. */
  reason?: string;
  /** Whose authority its turns have. */
  actor?: Actor;
  budget: GoalBudget;
  spent: Required<GoalBudget>;
  /** The session's usage when `spent` was last brought up to date. */
  counted: { tokens: number; costUsd: number };
  /** Tells the turns after a resume from those that a rewind took back. */
  resumeId?: string;
  /** How many turns it has started, or tried to. */
  round: number;
  /** The last turn that was counted. */
  lastTurn?: string;
}
