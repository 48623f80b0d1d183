import {
  type ComponentProps,
  type ReactElement,
  type ReactNode,
  useId,
  useLayoutEffect,
  useRef,
} from "react";
import { Icon, type IconName } from "./icon.tsx";
import { PressGuard } from "./press-guard.ts";

interface ButtonProps extends Omit<ComponentProps<"button">, "ref"> {
  variant?: "default" | "primary" | "ghost" | "danger";
  icon?: IconName;
  /** For one that only changes the view, or is meant to be pressed again and again. It takes every press. */
  isHarmless?: boolean;
}

/** Takes only a press that was meant for it: see `PressGuard`. Give it a new `key` if the same words come to mean something else. */
export function Button({
  variant = "default",
  icon,
  className = "",
  isHarmless = false,
  onClick,
  children,
  ...rest
}: ButtonProps): ReactElement {
  const element = useRef<HTMLButtonElement>(null);
  const guard = useRef<PressGuard>(undefined);
  useLayoutEffect(() => {
    guard.current = isHarmless || !element.current ? undefined : new PressGuard(element.current);
    return () => guard.current?.release();
  }, [isHarmless]);
  return (
    <button
      type="button"
      className={`button ${variant} ${className}`}
      ref={element}
      onClick={(event) =>
        guard.current ? guard.current.press(event.nativeEvent, () => onClick?.(event)) : onClick?.(event)
      }
      {...rest}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export function IconButton({
  label,
  ...rest
}: ButtonProps & { icon: IconName; label: string }): ReactElement {
  return <Button variant="ghost" className="icon-only" aria-label={label} title={label} {...rest} />;
}

export interface ControlProps {
  id: string;
  "aria-describedby": string | undefined;
  "aria-invalid": boolean;
}

interface FieldProps {
  label: ReactNode;
  hint?: ReactNode;
  error?: string;
  /** Gives the control, which takes these properties to be tied to its label and its note. */
  children: (control: ControlProps) => ReactNode;
}

export function Field({ label, hint, error, children }: FieldProps): ReactElement {
  const id = useId();
  const note = error || hint;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": note ? `${id}-note` : undefined, "aria-invalid": Boolean(error) })}
      {note && (
        <p id={`${id}-note`} className={error ? "field-error" : "muted small"}>
          {note}
        </p>
      )}
    </div>
  );
}

interface SegmentedProps<T> {
  label: string;
  value: T;
  options: readonly { value: T; label: string }[];
  onChange: (value: T) => void;
}

export function Segmented<T extends string>({
  label,
  value,
  options,
  onChange,
}: SegmentedProps<T>): ReactElement {
  return (
    <fieldset className="segmented" aria-label={label}>
      {options.map((option) => (
        <button
          key={option.value}
          type="button"
          aria-pressed={option.value === value}
          onClick={() => onChange(option.value)}
        >
          {option.label}
        </button>
      ))}
    </fieldset>
  );
}
