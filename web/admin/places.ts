// Where an entity is, for any schema. An axis is the name of a numeric field, at whatever depth.
import type { EntityType, Field, Fields, Schema } from "./schema";

export type Point = [across: number, down: number];
export type Axes = [across: string, down: string];

/** An entity, a struct in it, or each struct of a list in it. */
interface Holder {
  path: string[];
  isList: boolean;
  numbers: string[];
}

const isNumber = ({ type, name }: Field): boolean =>
  ["int", "float", "angle"].includes(type.kind) && name !== "owner" && name !== "team";

function holdersOf(schema: Schema, fields: Field[], path: string[] = [], isList = false): Holder[] {
  const own = { path, isList, numbers: fields.filter(isNumber).map(({ name }) => name) };
  const inner = (isList ? [] : fields).flatMap(({ name, type }) => {
    const item = type.kind === "list" ? type.item : type;
    return item.kind === "struct"
      ? holdersOf(schema, schema.structs[item.name], [...path, name], item !== type)
      : [];
  });
  return [own, ...inner];
}

export const axisNames = (schema: Schema): string[] => [
  ...new Set(
    schema.entities.flatMap(({ fields }) =>
      holdersOf(schema, fields).flatMap(({ numbers }) => numbers),
    ),
  ),
];

/** Those of a `near`, or else x and y, or else the first there are. */
export function likelyAxes(schema: Schema): Axes {
  const names = axisNames(schema);
  const near = schema.entities
    .find((type) => type.near.length > 1)
    ?.near.map((path) => path.split(".").at(-1)!);
  const [across = "", down = across] =
    near ?? (names.includes("x") && names.includes("y") ? ["x", "y"] : names);
  return [across, down];
}

/** Gives the reader of an entity's point, or of its line of them; nothing if the type has none. */
export function locator(
  schema: Schema,
  type: EntityType,
  [across, down]: Axes,
): ((entity: Fields) => Point[]) | undefined {
  const rank = ({ path, isList }: Holder): number =>
    type.near.includes([...path, across].join(".")) ? 0 : isList ? 2 : 1;
  const holder = holdersOf(schema, type.fields)
    .filter(({ numbers }) => numbers.includes(across) && numbers.includes(down))
    .sort((a, b) => rank(a) - rank(b))
    .at(0);
  if (!holder) return undefined;
  return (entity) => {
    const found = holder.path.reduce<unknown>(
      (value, name) => (value as Fields | undefined)?.[name],
      entity,
    );
    return ((holder.isList ? (found ?? []) : [found]) as (Fields | undefined)[])
      .map((each) => [each?.[across], each?.[down]] as Point)
      .filter((point) => point.every(Number.isFinite));
  };
}
