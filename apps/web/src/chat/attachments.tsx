// The images that go with a message.
import { IMAGE_TYPES } from '@tarn/server/feed';
import { useEffect, useRef } from 'react';
import type { Draft } from './draft.ts';

type Attach = (files: File[]) => void;

/** Takes images that are dropped anywhere on the page. Other files are left to be opened as trajectories. */
export function useDroppedImages(attach: Attach): void {
  useEffect(() => {
    function takeImages(event: DragEvent) {
      const images = [...(event.dataTransfer?.files ?? [])].filter(({ type }) => type.startsWith('image/'));
      if (!images.length) return;
      event.preventDefault();
      event.stopPropagation();
      attach(images);
    }
    document.addEventListener('drop', takeImages);
    return () => document.removeEventListener('drop', takeImages);
  });
}

export function AttachButton({ attach }: { attach: Attach }) {
  const chooser = useRef<HTMLInputElement>(null);
  return (
    <>
      <button
        type="button"
        className="attach"
        aria-label="Attach an image"
        title="Attach an image"
        onClick={() => chooser.current?.click()}
      >
        +
      </button>
      <input
        ref={chooser}
        type="file"
        accept={IMAGE_TYPES.join()}
        multiple
        hidden
        onChange={({ target }) => {
          attach([...(target.files ?? [])]);
          target.value = '';
        }}
      />
    </>
  );
}

export function Attached({ draft }: { draft: Draft }) {
  if (!draft.images.length) return null;
  return (
    <div className="attached">
      {draft.images.map(({ mediaType, base64 }, index) => (
        <button key={index} type="button" title="Remove" onClick={() => draft.detach(index)}>
          <img alt={`Remove attachment ${index + 1}`} src={`data:${mediaType};base64,${base64}`} />
        </button>
      ))}
    </div>
  );
}
