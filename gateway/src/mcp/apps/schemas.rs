//! The input schemas of an app's tools: inline, with an object root, as every client can read them.

use serde_json::{Map, Value, json};

use crate::apps::{Action, Column, OPERATORS, Operation, Table, Type, limits};

pub(super) fn object(properties: Value, required: &[&str]) -> Value {
    let mut schema = json!({ "type": "object", "properties": properties, "additionalProperties": false });
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema
}

fn array(items: Value, max: usize) -> Value {
    json!({ "type": "array", "items": items, "maxItems": max })
}

fn any_of(types: &[&str]) -> Value {
    let schema = |name: &&str| match *name {
        "array" => json!({ "type": "array", "items": any_of(&["string", "number", "boolean", "null"]) }),
        _ => json!({ "type": name }),
    };
    match types {
        [only] => schema(only),
        _ => json!({ "anyOf": types.iter().map(schema).collect::<Vec<_>>() }),
    }
}

fn described(mut schema: Value, description: &str) -> Value {
    schema["description"] = description.into();
    schema
}

/// The name of a column that `fits`.
fn column_name(table: &Table, fits: fn(Type) -> bool) -> Value {
    let names: Vec<_> = table.columns.iter().filter(|column| fits(column.kind)).map(|column| &column.name).collect();
    json!({ "type": "string", "enum": names })
}

fn is_ordered(kind: Type) -> bool {
    kind != Type::Json
}

/// The arguments of a tool that changes data.
fn change(mut properties: Value, required: &[&str]) -> Value {
    properties["idempotencyKey"] = json!({
        "type": "string",
        "minLength": 1,
        "maxLength": limits::KEY_CHARS,
        "description": "Fresh for each change. Repeat it only to retry that very change.",
    });
    properties["confirmationToken"] =
        json!({ "type": "string", "description": "For Sasha's own web pages. Leave it out." });
    object(properties, &[required, &["idempotencyKey"]].concat())
}

pub(super) fn action(action: &Action) -> Value {
    let properties = json!({ "input": action.input });
    let needs_input = action.input["required"].as_array().is_some_and(|names| !names.is_empty());
    let required: &[&str] = if needs_input { &["input"] } else { &[] };
    if action.changes_data { change(properties, required) } else { object(properties, required) }
}

pub(super) fn table(table: &Table, operation: Operation) -> Value {
    let id = json!({ "type": "integer" });
    let version = json!({ "type": "integer", "minimum": 1, "description": "The _sasha_version that you last read." });
    match operation {
        Operation::List => object(json!({ "query": query(table) }), &[]),
        Operation::Get => object(json!({ "id": id }), &["id"]),
        Operation::Aggregate => object(json!({ "aggregation": aggregation(table) }), &["aggregation"]),
        Operation::Create => change(json!({ "values": values(table, true) }), &["values"]),
        Operation::Update => change(
            json!({ "id": id, "changes": values(table, false), "expectedVersion": version }),
            &["id", "changes", "expectedVersion"],
        ),
        Operation::Delete => change(json!({ "id": id, "expectedVersion": version }), &["id", "expectedVersion"]),
    }
}

fn conditions(table: &Table) -> Value {
    let value = any_of(&["string", "number", "boolean", "null", "array"]);
    let condition = json!({
        "field": column_name(table, |_| true),
        "operator": { "type": "string", "enum": OPERATORS.map(|(name, _)| name) },
        "value": described(value, "Of the column's type; an array for `in`; null with eq or neq tests for no value."),
    });
    let all = array(object(condition, &["field", "operator", "value"]), limits::WHERE);
    described(all, "A row must meet all of them. contains and starts-with are for text, and ignore case.")
}

fn query(table: &Table) -> Value {
    let direction = json!({ "type": "string", "enum": ["asc", "desc"] });
    let order =
        object(json!({ "field": column_name(table, is_ordered), "direction": direction }), &["field", "direction"]);
    let properties = json!({
        "select": array(column_name(table, |_| true), limits::SELECT),
        "where": conditions(table),
        "orderBy": array(order, limits::ORDER_BY),
        "limit": { "type": "integer", "minimum": 1, "maximum": limits::PAGE, "default": limits::DEFAULT_PAGE },
        "cursor": { "type": "string", "description": "The last page's nextCursor, with the query otherwise as it was." },
    });
    object(properties, &[])
}

fn aggregation(table: &Table) -> Value {
    let functions = json!({
        "count": { "type": "boolean", "description": "true" },
        "countDistinct": column_name(table, |_| true),
        "sum": column_name(table, Type::is_number),
        "avg": column_name(table, Type::is_number),
        "min": column_name(table, is_ordered),
        "max": column_name(table, is_ordered),
    });
    let metrics = json!({
        "type": "object",
        "description": r#"Names of your choice, each with one function, as in {"rows": {"count": true}}."#,
        "minProperties": 1,
        "maxProperties": limits::METRICS,
        "additionalProperties": object(functions, &[]),
    });
    let group_by = array(column_name(table, is_ordered), limits::GROUP_BY);
    object(json!({ "where": conditions(table), "groupBy": group_by, "metrics": metrics }), &["metrics"])
}

fn values(table: &Table, is_new: bool) -> Value {
    let settable = || table.columns.iter().filter(|column| table.is_settable(column));
    let properties: Map<_, _> = settable().map(|column| (column.name.clone(), value(table, column, is_new))).collect();
    let required: Vec<_> = settable().filter(|it| is_new && it.is_required()).map(|it| it.name.as_str()).collect();
    let mut schema = object(properties.into(), &required);
    schema["minProperties"] = 1.into();
    schema["maxProperties"] = limits::VALUES.into();
    schema
}

fn value(table: &Table, column: &Column, is_new: bool) -> Value {
    let (types, form): (&[&str], _) = match column.kind {
        Type::Integer => (&["integer", "string"], "integer; a string of digits past 2^53"),
        Type::Real => (&["number"], "real"),
        Type::Numeric => (&["number", "string"], "numeric, exact; a string of digits past 15 of them"),
        Type::Text => (&["string"], "text"),
        Type::Boolean => (&["boolean"], "boolean"),
        Type::Date => (&["string"], "date, YYYY-MM-DD"),
        Type::Timestamp => (&["string"], "timestamp, RFC 3339"),
        Type::Json => (&[], "json, any value"),
    };
    let default = column.default_in_words().filter(|_| is_new).map(|default| format!("default {default}"));
    let notes: Vec<_> = [form.to_owned()].into_iter().chain(table.demands(column)).chain(default).collect();
    let schema = match (types, column.nullable) {
        ([], _) => json!({}),
        (_, true) => any_of(&[types, &["null"]].concat()),
        (_, false) => any_of(types),
    };
    described(schema, &notes.join("; "))
}
