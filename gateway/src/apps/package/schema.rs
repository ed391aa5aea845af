//! `schema.sql`: parsed into tables, never run.

use sqlparser::ast::{
    ColumnOption, CreateIndex, CreateTable, CreateTableOptions, Expr, ForeignKeyConstraint, Ident, IndexColumn,
    IndexType, NullsDistinctOption, ObjectName, ObjectNamePart, OrderBySort, ReferentialAction, Statement,
    TableConstraint,
};
use sqlparser::dialect::{Dialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

use super::expression::Rewriter;
use super::manifest::{DeclaredTable, Located};
use super::{Flaw, MANIFEST, SCHEMA, TOOL_PART_REMEDY, column, is_tool_part};
use crate::apps::model::{ID, Index, IndexKey, Rule, RuleKind, Table, quote};
use crate::apps::value::Type;

const MAX_COLUMNS: usize = 200;

pub(super) fn flaw(line: u64, problem: impl Into<String>, remedy: impl Into<String>) -> Flaw {
    Flaw::new(SCHEMA, line, problem, remedy)
}

fn not_a_definition(line: u64) -> Flaw {
    flaw(
        line,
        "this is not CREATE TABLE or CREATE INDEX",
        "Remove it. Sasha needs no settings, and rows can be imported",
    )
}

pub(super) fn parse(sql: &str, declared: &[Located<DeclaredTable>]) -> Result<Vec<Table>, Flaw> {
    // Where both dialects fail, the one that read further is the author's.
    let statements = statements(sql, &PostgreSqlDialect {}).or_else(|first| {
        statements(sql, &SQLiteDialect {}).map_err(|second| if second.line > first.line { second } else { first })
    })?;
    let mut tables: Vec<Table> = Vec::new();
    for Located { value, line } in statements {
        match value {
            Statement::CreateTable(create) => {
                let table = table(&create, declared, line)?;
                if tables.iter().any(|other| other.name == table.name) {
                    return Err(flaw(line, format!("the table {} is created twice", table.name), "Remove one"));
                }
                tables.push(table);
            }
            Statement::CreateIndex(create) => index(&create, &mut tables, line)?,
            _ => return Err(not_a_definition(line)),
        }
    }
    if let Some(missing) = declared.iter().find(|it| tables.iter().all(|table| table.name != it.value.name)) {
        let problem = format!("schema.sql does not create the table {}", missing.value.name);
        return Err(Flaw::new(MANIFEST, missing.line, problem, "Create it there, or remove it here"));
    }
    if tables.is_empty() {
        return Err(flaw(1, "there is no table", "Create one, or remove the file and set `data: none`"));
    }
    resolve_references(&mut tables)?;
    Ok(tables)
}

fn statements(sql: &str, dialect: &dyn Dialect) -> Result<Vec<Located<Statement>>, Flaw> {
    let unreadable = |error: ParserError, near: u64| {
        let message = error.to_string();
        let message = message.trim_start_matches("sql parser error: ");
        // sqlparser gives the place only inside its message.
        let (problem, place) = message.rsplit_once(" at Line: ").unwrap_or((message, ""));
        let line = place.split(',').next().and_then(|line| line.parse().ok()).unwrap_or(near);
        flaw(line, problem, "Correct the SQL; a name with a hyphen needs double quotes")
    };
    let mut parser = Parser::new(dialect).try_with_sql(sql).map_err(|error| unreadable(error, 1))?;
    let mut statements = Vec::new();
    loop {
        let mut separated = statements.is_empty();
        while parser.consume_token(&Token::SemiColon) {
            separated = true;
        }
        let next = parser.peek_token();
        let line = next.span.start.line;
        match next.token {
            Token::EOF => return Ok(statements),
            token if !separated => return Err(flaw(line, format!("{token} is not expected here"), "Put ; before it")),
            Token::Word(word) if word.keyword != Keyword::CREATE => return Err(not_a_definition(line)),
            _ => statements.push(Located { value: parser.parse_statement().map_err(|it| unreadable(it, line))?, line }),
        }
    }
}

fn plain_name(name: &ObjectName, line: u64) -> Result<&str, Flaw> {
    match &name.0[..] {
        [ObjectNamePart::Identifier(name)] => Ok(&name.value),
        _ => Err(flaw(line, format!("{name} names a schema"), "Give the table's name alone")),
    }
}

fn table(create: &CreateTable, declared: &[Located<DeclaredTable>], line: u64) -> Result<Table, Flaw> {
    let name = plain_name(&create.name, line)?;
    if !is_tool_part(name) {
        return Err(flaw(line, format!("{name:?} cannot be a table's name"), TOOL_PART_REMEDY));
    }
    let derived = create.query.is_some() || create.like.is_some() || create.inherits.is_some();
    let special = create.temporary || create.unlogged || create.partition_by.is_some() || create.partition_of.is_some();
    if derived || special || create.table_options != CreateTableOptions::None || create.columns.len() > MAX_COLUMNS {
        let remedy = format!("Write CREATE TABLE name (…) with up to {MAX_COLUMNS} columns and their constraints");
        return Err(flaw(line, format!("{name} is not a plain table"), remedy));
    }
    let Some(declared) = declared.iter().map(|it| &it.value).find(|it| it.name.eq_ignore_ascii_case(name)) else {
        let remedy = format!("Add `{name}: {{ scope: shared }}` or an owner scope under `tables` there");
        return Err(flaw(line, format!("APP.md does not say who sees the rows of {name}"), remedy));
    };
    let mut table = Table {
        name: declared.name.clone(),
        description: declared.description.clone(),
        owner: None,
        columns: Vec::new(),
        rules: Vec::new(),
        indexes: Vec::new(),
        line,
    };
    for definition in &create.columns {
        let (column, size_rule) = column::parse(definition)?;
        if table.columns.iter().any(|other| other.name.eq_ignore_ascii_case(&column.name)) {
            return Err(flaw(column.line, format!("the column {} is declared twice", column.name), "Remove one"));
        }
        table.columns.push(column);
        table.rules.extend(size_rule);
    }
    claim_column(&mut table, ID)?;
    table.owner = declared.owner.as_ref().map(|owner| claim_column(&mut table, owner)).transpose()?;
    if table.owner.as_deref() == Some(ID) {
        return Err(flaw(line, "id cannot be the owner column", "Add an integer column for the owner"));
    }
    for definition in &create.columns {
        definition.options.iter().try_for_each(|it| column_option(&mut table, &definition.name, &it.option))?;
    }
    create.constraints.iter().try_for_each(|constraint| table_constraint(&mut table, constraint))?;
    Ok(table)
}

/// Takes over a column that Sasha fills in, and gives its declared spelling.
fn claim_column(table: &mut Table, name: &str) -> Result<String, Flaw> {
    let remedy = format!("Declare `{name} integer {}`", if name == ID { "PRIMARY KEY" } else { "NOT NULL" });
    match table.columns.iter_mut().find(|column| column.name.eq_ignore_ascii_case(name)) {
        Some(column) if column.kind == Type::Integer => {
            (column.nullable, column.default) = (false, None);
            Ok(column.name.clone())
        }
        Some(column) => Err(flaw(column.line, format!("{name} is not an integer"), remedy)),
        None => Err(flaw(table.line, format!("the table {} has no column {name}", table.name), remedy)),
    }
}

fn column_option(table: &mut Table, name: &Ident, option: &ColumnOption) -> Result<(), Flaw> {
    let line = name.span.start.line;
    let is_id = name.value.eq_ignore_ascii_case(ID);
    match option {
        ColumnOption::Null | ColumnOption::NotNull | ColumnOption::Default(_) => Ok(()),
        ColumnOption::PrimaryKey(_)
        | ColumnOption::DialectSpecific(_)
        | ColumnOption::Generated { generation_expr: None, .. }
            if is_id =>
        {
            Ok(())
        }
        ColumnOption::Unique(it) if it.nulls_distinct != NullsDistinctOption::NotDistinct => {
            unique(table, [&Expr::Identifier(name.clone())], None, line)
        }
        ColumnOption::Check(it) => check(table, &it.expr, Some(name), line),
        ColumnOption::ForeignKey(it) => reference(table, name, it),
        _ => {
            let remedy = "A column takes NOT NULL, DEFAULT, UNIQUE, CHECK and REFERENCES; the primary key is id";
            Err(flaw(line, format!("{} cannot be {option}", name.value), remedy))
        }
    }
}

fn table_constraint(table: &mut Table, constraint: &TableConstraint) -> Result<(), Flaw> {
    let line = table.line;
    let is_id =
        |key: &IndexColumn| matches!(&key.column.expr, Expr::Identifier(it) if it.value.eq_ignore_ascii_case(ID));
    match constraint {
        TableConstraint::PrimaryKey(it) if it.columns.iter().all(is_id) => Ok(()),
        TableConstraint::Unique(it) if it.nulls_distinct != NullsDistinctOption::NotDistinct => {
            unique(table, it.columns.iter().map(|key| &key.column.expr), None, line)
        }
        TableConstraint::Check(it) => check(table, &it.expr, None, line),
        TableConstraint::ForeignKey(it) if it.columns.len() == 1 => reference(table, &it.columns[0], it),
        _ => {
            let remedy = "A table takes PRIMARY KEY (id), UNIQUE, CHECK and a FOREIGN KEY of one column";
            Err(flaw(line, format!("{} cannot have {constraint}", table.name), remedy))
        }
    }
}

fn check(table: &mut Table, expr: &Expr, on: Option<&Ident>, line: u64) -> Result<(), Flaw> {
    let mut rewriter = Rewriter::new(&table.columns, line);
    on.map(|name| rewriter.column(name)).transpose()?;
    let kind = RuleKind::Check { condition: rewriter.rewrite(expr)?, meaning: format!("satisfy {expr}") };
    if rewriter.read.iter().any(|name| name == ID) {
        return Err(flaw(line, "a CHECK reads id, which a row lacks until it is approved", "Leave id out of it"));
    }
    table.rules.push(Rule { kind, columns: rewriter.read, line });
    Ok(())
}

fn unique<'e>(
    table: &mut Table,
    keys: impl IntoIterator<Item = &'e Expr>,
    predicate: Option<&Expr>,
    line: u64,
) -> Result<(), Flaw> {
    let mut rewriter = Rewriter::new(&table.columns, line);
    let mut keys = keys.into_iter().map(|key| rewriter.rewrite(key)).collect::<Result<Vec<_>, _>>()?;
    let predicate = predicate.map(|expr| rewriter.rewrite(expr)).transpose()?;
    let mut columns = rewriter.read;
    if let Some(owner) = &table.owner {
        keys.retain(|key| *key != quote(owner));
        keys.insert(0, quote(owner));
        columns.retain(|column| column != owner);
    }
    if !keys.contains(&quote(ID)) {
        table.rules.push(Rule { kind: RuleKind::Unique { keys, predicate }, columns, line });
    }
    Ok(())
}

fn reference(table: &mut Table, from: &Ident, key: &ForeignKeyConstraint) -> Result<(), Flaw> {
    let line = from.span.start.line;
    let spreads = |action| !matches!(action, None | Some(ReferentialAction::Restrict | ReferentialAction::NoAction));
    if spreads(key.on_delete) || spreads(key.on_update) {
        let remedy = "Remove ON DELETE and ON UPDATE; an action can change several rows under one approval";
        return Err(flaw(line, "this reference would change rows that nobody approved", remedy));
    }
    let columns = vec![Rewriter::new(&table.columns, line).column(from)?.name.clone()];
    let column = key.referred_columns.first().map_or(ID, |column| &column.value).to_owned();
    let kind = RuleKind::Reference { table: plain_name(&key.foreign_table, line)?.to_owned(), column };
    table.rules.push(Rule { kind, columns, line });
    Ok(())
}

/// Checks each reference's target, which may be declared after it, and takes over the target's spelling.
fn resolve_references(tables: &mut [Table]) -> Result<(), Flaw> {
    for from in 0..tables.len() {
        for at in 0..tables[from].rules.len() {
            let rule = &tables[from].rules[at];
            let RuleKind::Reference { table, column } = &rule.kind else { continue };
            let refuse =
                |remedy| flaw(rule.line, format!("{} cannot refer to {table}({column})", rule.columns[0]), remedy);
            let target = tables.iter().find(|it| it.name.eq_ignore_ascii_case(table));
            let target = target.ok_or_else(|| refuse("Refer to a table of this app"))?;
            let key = target.columns.iter().find(|it| it.name.eq_ignore_ascii_case(column));
            let key = key.ok_or_else(|| refuse("Refer to a column of that table"))?;
            let wanted: Vec<_> = target.owner.iter().chain([&key.name]).map(|name| quote(name)).collect();
            let is_unique =
                |rule: &Rule| matches!(&rule.kind, RuleKind::Unique { keys, predicate: None } if *keys == wanted);
            let is_per_owner = target.owner.is_some() && tables[from].owner.is_none();
            if key.name != ID && (is_per_owner || !target.rules.iter().any(is_unique)) {
                return Err(refuse("Refer to id, or to a column that is UNIQUE wherever this row is seen"));
            }
            if tables[from]
                .column(&rule.columns[0])
                .is_none_or(|it| it.kind != key.kind || !tables[from].is_settable(it))
            {
                return Err(refuse("Refer from a column of the same type, other than id and the owner column"));
            }
            tables[from].rules[at].kind = RuleKind::Reference { table: target.name.clone(), column: key.name.clone() };
        }
    }
    Ok(())
}

fn index(create: &CreateIndex, tables: &mut [Table], line: u64) -> Result<(), Flaw> {
    let name = plain_name(&create.table_name, line)?;
    let table = tables.iter_mut().find(|table| table.name.eq_ignore_ascii_case(name));
    let table =
        table.ok_or_else(|| flaw(line, format!("there is no table {name} yet"), "Create it above its index"))?;
    if !matches!(create.using, None | Some(IndexType::BTree)) || create.nulls_distinct == Some(false) {
        return Err(flaw(line, "this is not a plain B-tree index", "Remove USING and NULLS NOT DISTINCT"));
    }
    if create.unique {
        return unique(table, create.columns.iter().map(|key| &key.column.expr), create.predicate.as_ref(), line);
    }
    let mut rewriter = Rewriter::new(&table.columns, line);
    let keys = create.columns.iter().map(|key| {
        let descending = key.column.options.sort == Some(OrderBySort::Desc);
        Ok(IndexKey { sql: rewriter.rewrite(&key.column.expr)?, descending })
    });
    let keys = keys.collect::<Result<_, Flaw>>()?;
    let predicate = create.predicate.as_ref().map(|expr| rewriter.rewrite(expr)).transpose()?;
    table.indexes.push(Index { keys, predicate, line });
    Ok(())
}
