import { type Diagnostic, InvalidGraphError } from "@graph/spec";
import { describeValue, GraphError, messageOf } from "@graph/spec/errors";
import { readDocument, stands } from "@graph/spec/internal";
import { isList, isObject, type Json, parseExactJson, setOwn } from "@graph/spec/json";
import { printParseErrorCode, visit } from "jsonc-parser";
import {
  columnKey,
  type DataRecord,
  dataError,
  isEmpty,
  MAX_ROWS,
  type Records,
  tooManyRows,
} from "./data-file.ts";

// The formats in which each row is an object. Their text has LF line ends.

const DEEPEST = 200;

type Item = Omit<DataRecord, "cells"> & { value: Json };

function parse(text: string, file: string, line: number, advice = ""): Json {
  try {
    return parseExactJson(text, "This row");
  } catch (error) {
    if (GraphError.is(error)) throw dataError(file, line, error.message, error.code);
    throw dataError(file, line, `This is not JSON: ${messageOf(error)}.${advice}`);
  }
}

export function readJsonLines(text: string, file: string): Records {
  const items: Item[] = [];
  for (const [at, source] of text.split("\n").entries()) {
    if (source.trim() === "") continue;
    if (items.length === MAX_ROWS) throw tooManyRows(file, at + 1);
    items.push({
      line: at + 1,
      value: parse(source, file, at + 1, " A .jsonl file has one object on each line."),
    });
  }
  return recordsOf(items, file);
}

export function readJson(text: string, file: string): Records {
  if (text.trim() === "") return recordsOf([], file);
  const items: Item[] = [];
  let [depth, start, line] = [0, 0, 1];
  const begin = (offset: number, _length: number, at: number): void => {
    if (depth > DEEPEST)
      throw dataError(file, at + 1, `This row is nested more than ${DEEPEST} deep.`, "too-large");
    if (depth++ === 1) [start, line] = [offset, at + 1];
  };
  const end = (offset: number, length: number): void => {
    if (--depth !== 1) return;
    if (items.length === MAX_ROWS) throw tooManyRows(file, line);
    items.push({ line, value: parse(text.slice(start, offset + length), file, line) });
  };
  const notList = (offset: number, length: number, at: number): void => {
    if (depth === 0)
      throw dataError(
        file,
        at + 1,
        "A .json file has a list of rows. For one object on each line, name it .jsonl.",
      );
    begin(offset, length, at);
  };
  visit(
    text,
    {
      onArrayBegin: begin,
      onObjectBegin: notList,
      onArrayEnd: end,
      onObjectEnd: end,
      onLiteralValue(_value, offset, length, at) {
        notList(offset, length, at);
        end(offset, length);
      },
      onError(code, _offset, _length, at) {
        const problem = printParseErrorCode(code)
          .replace(/\B[A-Z]/g, " $&")
          .toLowerCase();
        throw dataError(file, at + 1, `This is not JSON: ${problem}.`);
      },
    },
    { disallowComments: true },
  );
  return recordsOf(items, file);
}

export function readYaml(text: string, file: string): Records {
  const diagnostics: Diagnostic[] = [];
  const { document } = readDocument(text, file, diagnostics) ?? {};
  const list = document?.value ?? [];
  if (!isList(list))
    throw dataError(file, 1, `The file must have a list of rows, not ${describeValue(list)}.`);
  if (list.length > MAX_ROWS) throw tooManyRows(file, 1);
  const items = list.map((written, at): Item => {
    const line = document?.locate([at]).line ?? 1;
    if (!isObject(written)) return { line, value: written };
    const [value, spellings] = [{ ...written }, {}];
    for (const [key, cell] of Object.entries(written)) {
      const spelling = typeof cell === "number" ? document?.spelling([at, key]) : undefined;
      if (spelling === undefined || spelling === String(cell)) continue;
      // An id, whose leading zeros or last digits a number would lose.
      if (/^(0\d+|-?\d{16,})$/.test(spelling)) setOwn(value, key, spelling);
      else setOwn(spellings, key, spelling);
    }
    return { line, value, spellings };
  });
  const errors = diagnostics.filter((each) => each.severity === "error" && stands(each));
  if (errors.length > 0) throw new InvalidGraphError(errors);
  return recordsOf(items, file);
}

function recordsOf(items: readonly Item[], file: string): Records {
  const columns = new Map<string, string>();
  const byColumn = <T>(object: Readonly<Record<string, T>>, line: number): Record<string, T> => {
    const cells: Record<string, T> = {};
    for (const [name, cell] of Object.entries(object)) {
      const column = columns.get(columnKey(name)) ?? name.trim();
      columns.set(columnKey(name), column);
      if (Object.hasOwn(cells, column))
        throw dataError(file, line, `Two keys of this row are named "${column}". Rename one.`);
      setOwn(cells, column, cell);
    }
    return cells;
  };
  const records = items.flatMap(({ line, value, spellings }) => {
    if (value === null) return [];
    if (!isObject(value))
      throw dataError(
        file,
        line,
        `A row is an object with a key for each column. This is ${describeValue(value)}.`,
      );
    const record = { line, cells: byColumn(value, line), spellings: spellings && byColumn(spellings, line) };
    return Object.values(value).every(isEmpty) ? [] : record;
  });
  return { columns: [...columns.values()], records };
}
