import type { EventOf } from '@tarn/core';
import type { Chat } from './chat.ts';
import type { Display } from './display.tsx';

/** Keeps a dialog open for each open question of the view. */
export function followApprovals(chat: Chat, display: Display): void {
  const shown = new Map<EventOf<'approval_request'>, AbortController>();
  chat.on('view', () => {
    const { approvals } = chat.view.activity;
    for (const [request, closing] of shown) {
      if (approvals.includes(request)) continue;
      shown.delete(request);
      closing.abort();
    }
    for (const request of approvals) {
      if (shown.has(request)) continue;
      const closing = new AbortController();
      shown.set(request, closing);
      void import('./approval.ts').then(({ askApproval }) => askApproval(chat, display, request, closing.signal));
    }
  });
}
