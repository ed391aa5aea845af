//! `get` and `list`. Pages are found by their sort keys, so a late page costs what the first one does.

use serde::Serialize;
use sqlx::PgExecutor;

use super::filter::Filter;
use super::rows::{self, Field, Record, VERSION_FIELD, select_list, whole_row};
use super::statement::{GUARD, Statement, Target, visible};
use super::{cursor, limits};
use crate::apps::arguments::{Object, Part};
use crate::apps::model::{Column, ID, Table, VERSION, quote, sort_key};
use crate::apps::refusal::{Refusal, Result, explain};
use crate::apps::value::Cell;

pub(super) async fn get(db: impl PgExecutor<'_>, target: Target<'_>, id: i64) -> Result<String> {
    let fields = whole_row(&target.table.columns);
    let mut statement = target.statement();
    let sql = format!(
        "SELECT {} FROM {} t WHERE {GUARD} AND {} AND t.id = {}",
        select_list(&fields),
        target.relation(),
        visible(target.table, "t"),
        statement.bind(id),
    );
    match statement.fetch(db, sql).await.map_err(explain)?.first() {
        Some(row) => rows::single(row, &fields),
        None => Err(Refusal::RecordNotFound { table: target.table.name.clone(), id }.into()),
    }
}

struct Query<'t> {
    shown: Vec<Field<'t>>,
    filter: Filter<'t>,
    /// Ends with `id`, so no two rows tie.
    order: Vec<SortKey<'t>>,
    limit: usize,
    cursor: Option<Part>,
}

struct SortKey<'t> {
    column: &'t Column,
    descending: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Page<'a> {
    rows: Vec<Record<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
}

pub(super) async fn page(db: impl PgExecutor<'_>, target: Target<'_>, query: Option<Part>) -> Result<String> {
    let query = Query::parse(target.table, query)?;
    // Sort keys that are not shown come along behind the others, for the cursor.
    let mut fetched = query.shown.clone();
    let key_places: Vec<_> = query.order.iter().map(|key| place(&mut fetched, key.column.into())).collect();
    let mut statement = target.statement();
    let sql = query.sql(target, &select_list(&fetched), &mut statement)?;
    let mut found = statement.fetch(db, sql).await.map_err(explain)?;
    let mut next_cursor = None;
    if found.len() > query.limit {
        found.truncate(query.limit);
        let keys = key_places.iter().map(|&at| rows::decode(&found[query.limit - 1], at, fetched[at].kind));
        next_cursor = Some(cursor::encode(&query.identity(target)?, &keys.collect::<sqlx::Result<Vec<_>>>()?));
    }
    rows::to_json(&Page { rows: found.iter().map(|row| Record(row, &query.shown)).collect(), next_cursor })
}

/// Where `field` is in `fields`, after adding it if need be.
fn place<'t>(fields: &mut Vec<Field<'t>>, field: Field<'t>) -> usize {
    fields.iter().position(|other| other.name == field.name).unwrap_or_else(|| {
        fields.push(field);
        fields.len() - 1
    })
}

impl<'t> Query<'t> {
    fn parse(table: &'t Table, query: Option<Part>) -> std::result::Result<Self, Refusal> {
        const KEYS: &[&str] = &["select", "where", "orderBy", "limit", "cursor"];
        let mut query = query.map_or_else(|| Object::root(Default::default(), KEYS), |part| part.object(KEYS))?;
        let selected = query.items("select", limits::SELECT)?;
        let mut shown = if selected.is_empty() { whole_row(&table.columns) } else { Vec::new() };
        for name in selected.iter().filter(|name| name.value != VERSION) {
            place(&mut shown, name.column(table)?.into());
        }
        place(&mut shown, VERSION_FIELD);

        let filter = Filter::parse(table, &mut query)?;
        let mut order: Vec<SortKey> = Vec::new();
        let mut sort_by = |column: &'t Column, descending| {
            if order.iter().all(|earlier| earlier.column.name != column.name && earlier.column.name != ID) {
                order.push(SortKey { column, descending });
            }
        };
        for entry in query.items("orderBy", limits::ORDER_BY)? {
            let mut entry = entry.object(&["field", "direction"])?;
            let column = entry.required("field")?.ordered_column(table)?;
            sort_by(column, entry.required("direction")?.one_of(&[("asc", false), ("desc", true)])?);
        }
        sort_by(table.column(ID).expect("the package parser requires id"), false);

        let limit = query.optional("limit").map_or(Ok(limits::DEFAULT_PAGE), |it| it.integer(1..=limits::PAGE))?;
        Ok(Self { shown, filter, order, limit: limit as usize, cursor: query.optional("cursor") })
    }

    /// What a cursor is tied to: everything but the size of a page.
    fn identity(&self, target: Target) -> Result<String> {
        let shown: Vec<_> = self.shown.iter().map(|field| field.name).collect();
        let order: Vec<_> = self.order.iter().map(|key| (&key.column.name, key.descending)).collect();
        rows::to_json(&(&target.app.id, &target.table.name, shown, self.filter.identity(), order))
    }

    fn sql(&self, target: Target, select: &str, statement: &mut Statement) -> Result<String> {
        let source = format!("{} t WHERE {}", target.relation(), self.filter.sql(target.table, statement));
        let order: Vec<_> =
            self.order.iter().map(|key| sort_key(&key.sql(), key.descending, key.column.nullable)).collect();
        // With the limit as a parameter, PostgreSQL would plan each call anew.
        let first_rows = format!("ORDER BY {} LIMIT {}", order.join(", "), self.limit + 1);
        let Some(given) = &self.cursor else {
            return Ok(format!("SELECT {select} FROM {source} AND {GUARD} {first_rows}"));
        };
        let kinds: Vec<_> = self.order.iter().map(|key| key.column.kind).collect();
        let last = cursor::decode(&self.identity(target)?, given.text()?, &kinds)
            .filter(|keys| keys.last() != Some(&Cell::Null))
            .ok_or_else(|| {
                given.refuse("is not a nextCursor of this query. Repeat the query as it was, or start over")
            })?;
        let ranges = self.ranges_after(&last, statement);
        let ranges: Vec<_> =
            ranges.iter().map(|range| format!("(SELECT * FROM {source}{range} {first_rows})")).collect();
        Ok(format!("SELECT {select} FROM ({}) t WHERE {GUARD} {first_rows}", ranges.join(" UNION ALL ")))
    }

    /// The rows after `last`, as disjoint ranges of an index. One condition joined by OR would be a filter instead,
    /// and read every earlier page.
    fn ranges_after(&self, last: &[Cell], statement: &mut Statement) -> Vec<String> {
        let mut ranges = Vec::new();
        let (mut tied, mut tied_as_range) = (String::new(), String::new());
        for (key, cell) in self.order.iter().zip(last) {
            let column = key.sql();
            if *cell == Cell::Null {
                tied += &format!(" AND {column} IS NULL");
                tied_as_range.clone_from(&tied);
                continue;
            }
            // Out of the planner's sight, or it would find a plan made anew for each page worth its much higher price.
            let value = format!("(SELECT {})", statement.cell(key.column.kind, cell));
            // Told that the earlier keys are equal, the planner sees an order by id alone and may walk the primary
            // key to the end of the table. As a range, the tie keeps it on the index for this order.
            let before = if key.column.name == ID { &tied_as_range } else { &tied };
            ranges.push(format!("{before} AND {column} {} {value}", if key.descending { "<" } else { ">" }));
            if key.column.nullable {
                ranges.push(format!("{tied} AND {column} IS NULL"));
            }
            tied_as_range = format!("{tied} AND {column} BETWEEN {value} AND {value}");
            tied += &format!(" AND {column} = {value}");
        }
        ranges
    }
}

impl SortKey<'_> {
    fn sql(&self) -> String {
        format!("t.{}", quote(&self.column.name))
    }
}
