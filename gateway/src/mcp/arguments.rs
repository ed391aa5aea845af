//! A tool's input schema, and the check of arguments against it.

use std::collections::{BTreeMap, BTreeSet};

use jsonschema::Validator;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::input::{fields_of, forgive};

/// Enough to fix a call by, however many unknown fields it had.
const MAX_NAMED_FIELDS: usize = 20;
const MAX_FIELD_CHARS: usize = 80;

pub struct InputSchema {
    schema: Value,
    validator: Validator,
}

impl InputSchema {
    /// The schema of `T`, inline and with one type for each field, which is what every client can read.
    pub fn of<T: JsonSchema>() -> Self {
        let settings = SchemaSettings::draft2020_12().with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        });
        let mut schema =
            settings.with_transform(RecursiveTransform(simplify)).into_generator().into_root_schema_for::<T>();
        schema.remove("title");
        schema.remove("description");
        schema.ensure_object().entry("properties").or_insert_with(|| Map::new().into());
        let schema = schema.to_value();
        Self { validator: jsonschema::validator_for(&schema).expect("a derived schema is valid"), schema }
    }

    pub fn as_object(&self) -> Map<String, Value> {
        self.schema.as_object().cloned().unwrap_or_default()
    }

    /// The arguments as the tool should see them, or the names of the fields that are wrong.
    pub fn check(&self, arguments: &RawValue) -> Result<Value, String> {
        let mut value: Value = serde_json::from_str(arguments.get()).map_err(|_| name(unreadable_fields(arguments)))?;
        forgive(&self.schema, &mut value);
        if self.validator.is_valid(&value) {
            return Ok(value);
        }
        Err(name(self.validator.iter_errors(&value).flat_map(|error| fields_of(&error))))
    }
}

/// Drops `null` as a type, since it means absent here, and the formats that only name a Rust type.
fn simplify(schema: &mut schemars::Schema) {
    if let Some(Value::Array(types)) = schema.get("type")
        && let Some(only) = types.iter().find(|name| *name != "null").cloned()
    {
        schema.insert("type".to_owned(), only);
    }
    if let Some(Value::Array(options)) = schema.get_mut("enum") {
        options.retain(|option| !option.is_null());
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    schema.remove("format");
    schema.remove("default");
}

/// The fields that are JSON but not a value: half a surrogate pair, a number out of range, nesting past 128.
fn unreadable_fields(arguments: &RawValue) -> impl Iterator<Item = String> {
    let fields: BTreeMap<String, &RawValue> = serde_json::from_str(arguments.get()).unwrap_or_default();
    fields.into_iter().filter(|(_, raw)| serde_json::from_str::<Value>(raw.get()).is_err()).map(|(name, _)| name)
}

fn name(fields: impl Iterator<Item = String>) -> String {
    let short = fields.filter(|field| !field.is_empty()).map(|field| field.chars().take(MAX_FIELD_CHARS).collect());
    let fields: BTreeSet<String> = short.take(MAX_NAMED_FIELDS).collect();
    if fields.is_empty() { "arguments".to_owned() } else { Vec::from_iter(fields).join(", ") }
}
