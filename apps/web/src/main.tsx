/// <reference types="vite/client" />
import { messageOf } from '@tarn/core/views';
import { createRoot } from 'react-dom/client';
import { App } from './shell/app.tsx';
import './styles/base.css';
import './styles/shell.css';
import './styles/trace.css';
import './styles/chat.css';
import './styles/views.css';
import './styles/review.css';
import './styles/runs.css';

const root = document.getElementById('app');
if (root)
  createRoot(root, {
    // React leaves a blank page, which would say nothing.
    onUncaughtError: (error) => root.append(`Tarn could not draw this page: ${messageOf(error)}`),
  }).render(<App />);
