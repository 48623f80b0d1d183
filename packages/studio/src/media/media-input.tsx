import type { Media } from "@graph/runtime";
import { type ReactElement, useContext, useEffect, useRef, useState } from "react";
import { type ControlProps, IconButton } from "../ui/controls.tsx";
import { Icon } from "../ui/icon.tsx";
import { keyOfMedia, MediaView } from "./media-view.tsx";
import { MediaRun, upload } from "./transfer.ts";

interface MediaInputProps extends ControlProps {
  files: readonly Media[];
  isList: boolean;
  onChange(files: readonly Media[]): void;
  onBusy(isBusy: boolean): void;
  onError(message: string): void;
}

/** Uploads a file as soon as it is chosen, so that a form holds, keeps and sends only its reference. */
export function MediaInput(props: MediaInputProps): ReactElement {
  const { files, isList, onChange, onBusy, onError, ...control } = props;
  const run = useContext(MediaRun);
  const [sending, setSending] = useState<{ name: string; stop: AbortController }>();
  useEffect(() => () => sending?.stop.abort(), [sending?.stop]);
  // The list may change during an upload.
  const latest = useRef(props);
  latest.current = props;

  const add = async (chosen: File[]): Promise<void> => {
    const stop = new AbortController();
    const added: Media[] = [];
    let problem = "";
    onBusy(true);
    for (const file of chosen) {
      setSending({ name: file.name, stop });
      try {
        added.push(await upload(file, run, stop.signal));
      } catch (error) {
        if (!stop.signal.aborted) problem = `${file.name} was not uploaded. ${(error as Error).message}`;
        break;
      }
    }
    if (added.length > 0) latest.current.onChange(isList ? [...latest.current.files, ...added] : added);
    setSending(undefined);
    onBusy(false);
    onError(problem);
  };
  const invitation = isList
    ? "Choose or drop files"
    : `Choose or drop ${files.length ? "another" : "a"} file`;
  return (
    <div className="media-list">
      {[...files.entries()].map(([position, media]) => (
        <MediaView key={`${position} ${keyOfMedia(media)}`} media={media}>
          <IconButton
            icon="close"
            label={`Remove ${media.name}`}
            onClick={() => onChange(files.filter((_, at) => at !== position))}
          />
        </MediaView>
      ))}
      <div className="row media-drop">
        {sending ? <span className="spinner" /> : <Icon name="upload" />}
        <span className="grow truncate" role="status">
          {sending ? `Uploading ${sending.name}` : invitation}
        </span>
        {sending && (
          <IconButton isHarmless icon="close" label="Stop uploading" onClick={() => sending.stop.abort()} />
        )}
        <input
          {...control}
          type="file"
          title=""
          multiple={isList}
          aria-disabled={sending !== undefined}
          onChange={({ target }) => {
            const chosen = [...(target.files ?? [])];
            // Otherwise the same file could not be chosen again.
            target.value = "";
            if (!sending && chosen.length > 0) void add(chosen);
          }}
        />
      </div>
    </div>
  );
}
