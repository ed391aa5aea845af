//! Input that a JSON Schema describes, for a fixed tool or an app's action.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;
use serde_json::Value;

/// Undoes what clients do to arguments: `null` for an absent one, an object or array as a JSON string, 5.0 for 5.
pub fn forgive(schema: &Value, value: &mut Value) {
    let wanted = schema["type"].as_str().unwrap_or_default();
    let meant = match (wanted, &*value) {
        ("object", Value::String(text)) => crate::json::parse(text).ok().filter(Value::is_object),
        ("array", Value::String(text)) => crate::json::parse(text).ok().filter(Value::is_array),
        ("integer", Value::Number(number)) if number.is_f64() => {
            number.as_f64().filter(|n| n.fract() == 0.0 && n.abs() < 9e15).map(|n| Value::from(n as i64))
        }
        _ => None,
    };
    if let Some(meant) = meant {
        *value = meant;
    }
    match (value, schema["properties"].as_object()) {
        (Value::Object(fields), Some(properties)) => {
            fields.retain(|key, field| !field.is_null() || properties.get(key).is_none_or(names_null));
            for (key, field) in fields {
                if let Some(schema) = properties.get(key) {
                    forgive(schema, field);
                }
            }
        }
        (Value::Array(items), _) => items.iter_mut().for_each(|item| forgive(&schema["items"], item)),
        _ => {}
    }
}

fn names_null(schema: &Value) -> bool {
    schema["type"].as_array().is_some_and(|types| types.iter().any(|name| name == "null"))
}

/// The dotted paths of the fields that an error is about.
pub fn fields_of(error: &ValidationError) -> Vec<String> {
    let at = error.instance_path().as_str().trim_start_matches('/').replace('/', ".");
    let inside = |name: &str| if at.is_empty() { name.to_owned() } else { format!("{at}.{name}") };
    match error.kind() {
        ValidationErrorKind::AdditionalProperties { unexpected } => {
            unexpected.iter().map(|name| inside(name)).collect()
        }
        ValidationErrorKind::Required { property } => vec![inside(property.as_str().unwrap_or_default())],
        _ => vec![at],
    }
}
