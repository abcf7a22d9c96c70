/** Narrows a list by a part of a name. */
export const FindBox = ({ label, value, set }: { label: string; value: string; set(value: string): void }) => (
  <input
    type="search"
    aria-label={label}
    placeholder={label}
    value={value}
    onChange={(event) => set(event.target.value)}
  />
);
