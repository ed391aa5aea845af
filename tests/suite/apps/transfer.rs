//! Import and export.

use super::*;

const COLUMNS: &str =
    "due_date date, name text NOT NULL, amount numeric CHECK (amount >= 0), paid boolean NOT NULL DEFAULT false";

async fn export(sasha: &Sasha, app: &str, table: &str) -> String {
    let output = sasha.command().args(["app", "export", app, table]).output().await.unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

async fn empty(sasha: &Sasha) {
    sasha.database.execute("TRUNCATE app_demo.t RESTART IDENTITY").await;
}

#[tokio::test]
async fn files_as_spreadsheets_save_them_give_the_same_rows() {
    let (sasha, _) = start(Package::of_columns(COLUMNS).path()).await;
    let clean = "id,due_date,name,amount,paid\n1,2026-02-01,\"Café, Nord\",1234.5,true\n2,2026-01-31,Süd,1.125,false\n";
    let files = [
        clean,
        "\u{feff}Due Date;NAME;Amount;Paid\r\n01.02.2026;Café, Nord;1.234,50;TRUE\r\n\r\n31.01.2026;Süd;1,125;\r\n;;;\r\n",
        "Invoices,,,\n\nname,amount,due date,paid,colour\n\"Cafe\u{301}, Nord\",\"1,234.50\",2/1/2026,yes,red\n Süd ,1.125,1/31/2026,no,\n",
        "sep=\t\rdue_date\tname\tamount\tpaid\t\r1 Feb 2026\tCafé, Nord\t1.2345E3\t1\t\r2026/01/31 00:00\tSüd\t1.125\t0\t",
        "due_date, name, amount, paid\n2026-02-01, \"Café, Nord\", 1234.5, true\n2026-01-31, \"Süd\", 1.125, false",
    ];
    for file in files {
        assert_eq!(import(&sasha, &["demo", "t"], file).await.unwrap()["imported"], 2);
        assert_eq!(export(&sasha, "demo", "t").await, clean, "{file}");
        empty(&sasha).await;
    }
    let workbook = format!("{}/tests/suite/apps/invoices.xlsx", env!("CARGO_MANIFEST_DIR"));
    assert_eq!(
        sasha.run(&["app", "import", "demo", "t", &workbook]).await,
        json!({ "imported": 2, "ignoredColumns": ["Colour"] })
    );
    assert_eq!(export(&sasha, "demo", "t").await, clean);
}

#[tokio::test]
async fn what_could_be_read_two_ways_is_refused_until_told() {
    let (sasha, ann) = start(Package::of_columns(COLUMNS).path()).await;
    let (dates, numbers) = ("name,due_date\nA,01/02/2026\n", "name;amount\nA;1.234\n");
    let error = import(&sasha, &["demo", "t"], dates).await.unwrap_err();
    assert!(error.contains("row 2, column due_date: \"01/02/2026\" is 2026-02-01 with --dates day-first"), "{error}");
    assert!(import(&sasha, &["demo", "t"], numbers).await.unwrap_err().contains("1234 with --decimal comma"));
    let told = [
        (dates, "--dates=day-first"),
        (dates, "--dates=month-first"),
        (numbers, "--decimal=comma"),
        (numbers, "--decimal=point"),
    ];
    for (file, option) in told {
        import(&sasha, &["demo", "t", option], file).await.unwrap();
    }
    let rows = ann.rows("t").await;
    assert_eq!(column(&rows, "due_date"), json!(["2026-02-01", "2026-01-02", null, null]));
    assert_eq!(column(&rows, "amount"), json!([null, null, 1234, 1.234]));
}

#[tokio::test]
async fn a_bad_file_names_the_place_and_imports_nothing() {
    let (sasha, ann) = start(Package::of_columns(COLUMNS).path()).await;
    let late_fault = format!("name,amount\n{}B,-1\nC,1\n", "A,1\n".repeat(6000));
    let cases: [(&[u8], &str); 16] = [
        (b"name,amount\nA,1\n\nB,lots\n", "row 4, column amount: it must be a number"),
        (b"name,amount\r\n\"A\nA\",1\r\n\r\nB,lots\r\n", "row 4, column amount"),
        (late_fault.as_bytes(), "row 6002, column amount: it must satisfy amount >= 0"),
        (b"name,amount\n,1\n", "row 2, column name: it cannot be empty"),
        (b"name,due_date\nA,31/01/2026\nB,01/31/2026\n", "row 3, column due_date"),
        (b"id,name\n1,A\n1,B\n", "row 3, column id"),
        (b"name,amount\nA,1,5\n", "row 2 has 3 cells"),
        (b"amount,name\n1,\"A\n2,B\n", "row 2 opens a quotation mark"),
        (b"name,amount\nA,1\nTotal,1\n", "row 3 looks like a row of totals"),
        (b"name,amount\nA,1\nSumme,1\nB,2\n", "row 3 looks like a row of totals"),
        (b"name,amount\nA,1.23457E+15\n", "row 2, column amount: \"1.23457E+15\" is how a spreadsheet shortens"),
        ("name,amount\nA,£1\nB,$2\n".as_bytes(), "row 3, column amount: \"$2\" is in another currency"),
        (b"name\nCaf\xe9\n", "row 2 is not UTF-8"),
        (b"amount\n1\n", "lacks the required column name"),
        (b"name,Name\nA,B\n", "names the column name twice"),
        (b"", "there is no header row"),
    ];
    for (file, expected) in cases {
        let error = import(&sasha, &["demo", "t"], file).await.unwrap_err();
        assert!(error.contains("nothing was imported") && error.contains(expected), "{error}");
    }
    let workbook = format!("{}/tests/suite/apps/pitfalls.xlsx", env!("CARGO_MANIFEST_DIR"));
    let sheets = [
        ("Uncalculated", "row 2, column amount: the cell holds a formula with no stored result"),
        ("Summed", "row 4 looks like a row of totals"),
        ("Merged", "rows 2 to 3 share a merged cell"),
    ];
    for (sheet, expected) in sheets {
        let error = sasha.fail(&["app", "import", "demo", "t", &workbook, "--sheet", sheet]).await;
        assert!(error.contains(expected), "{error}");
    }
    assert!(sasha.fail(&["app", "import", "demo", "t", &workbook]).await.contains("Choose one with --sheet"));
    assert!(ann.rows("t").await.is_empty());

    sasha.run(&["app", "import", "demo", "t", &workbook, "--sheet", "Calculated"]).await;
    import(&sasha, &["demo", "t", "--keep-totals"], "name,amount\nTotal,\"£1,200.50\"\n").await.unwrap();
    assert_eq!(column(&ann.rows("t").await, "amount"), json!([2, null, 1200.5]));
}

#[tokio::test]
async fn every_row_of_an_owner_scoped_table_gets_an_owner() {
    let (sasha, ann) = start(&example("timesheet")).await;
    let bob = User::granted(&sasha, "timesheet", "bob").await;
    let (table, entry) = (["timesheet", "entries"], "2026-10-01,Audit");
    assert!(import(&sasha, &table, format!("date,project,hours\n{entry},1\n")).await.unwrap_err().contains("--owner"));
    let file = |owner: &str| format!("date,project,hours,created_by\n{entry},1,{}\n{entry},2,{owner}\n", ann.client.id);
    assert!(import(&sasha, &table, file("999")).await.unwrap_err().contains("row 3, column created_by: nobody has"));
    import(&sasha, &table, file("Bob@example.com")).await.unwrap();
    assert_eq!(column(&ann.rows("entries").await, "hours"), json!([1]));
    assert_eq!(column(&bob.rows("entries").await, "hours"), json!([2]));
}

#[tokio::test]
async fn an_export_holds_no_formula_and_imports_back_to_the_same_values() {
    let package = Package::of_columns(
        "s text DEFAULT 'x', i integer, r real, n numeric, at timestamp, j json, parent integer REFERENCES t",
    );
    let (sasha, ann) = start(package.path()).await;
    for s in [
        "=1+1",
        "+1",
        "-1",
        "@A1",
        "\t=1",
        "'=1",
        "'tis",
        "",
        " a ",
        " \"a",
        "a,\"b\"\r\nc",
        "e\u{301}",
        "007",
        "Total",
    ] {
        ann.create("t", json!({ "s": s })).await;
    }
    let values = json!({ "s": null, "i": "-9007199254740993", "r": 1e-300, "n": 1.234, "at": "2026-01-02T03:04:05.000006Z", "j": { "a": "=1" } });
    let last = ann.create("t", values).await;
    ann.call("t__update", updating(&ann.rows("t").await[0], json!({ "parent": last["id"], "j": "text" }))).await;
    let before: Vec<_> = ann.rows("t").await.into_iter().map(|row| with(row, json!({ "_sasha_version": 1 }))).collect();

    let csv = export(&sasha, "demo", "t").await;
    for record in csv::Reader::from_reader(csv.as_bytes()).records() {
        assert!(!record.unwrap()[1].starts_with(['=', '+', '-', '@', '\t', '\r']));
    }
    empty(&sasha).await;
    import(&sasha, &["demo", "t"], csv).await.unwrap();
    assert_eq!(ann.rows("t").await, before);
}

#[tokio::test]
async fn a_total_with_no_label_is_not_taken_as_data() {
    let (sasha, ann) = start(Package::of_columns("name text, amount numeric").path()).await;
    let error = import(&sasha, &["demo", "t"], "name;amount\nA;1,5\nB;2\n;3,5\n").await.unwrap_err();
    assert!(error.contains("row 4 looks like a row of totals"), "{error}");
    import(&sasha, &["demo", "t"], "id,name\n1,A\n2,B\n3,\n").await.unwrap();
    for data in ["name,amount\nA,1\nB,2\nC,3\n", "name,amount\nA,1\nB,2\n,4\n", "amount\n1\n2\n3\n"] {
        import(&sasha, &["demo", "t"], data).await.unwrap();
    }
    assert_eq!(ann.rows("t").await.len(), 12);
}
