import type { FakeScript } from 'turnkeep/testing';

const orderId = 'A-1001';

/** Stands in for a model. It answers from the request alone, so it can go on in another process. */
export const script: FakeScript = ({ results }) => {
  const [found, refund, checked] = results;
  if (!found) return { call: 'find_order', input: { orderId } };
  if (!refund) return { call: 'refund', input: { orderId, cents: JSON.parse(found).cents } };
  if (!checked) return { call: 'find_order', input: { orderId } };
  const { refundedCents } = JSON.parse(checked);
  return refundedCents
    ? `The order shows a refund of ${refundedCents} cents, so ${orderId} is settled.`
    : `I have not refunded ${orderId}.`;
};
