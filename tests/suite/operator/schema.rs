use crate::harness::{Database, Sasha};

#[tokio::test]
async fn commands_that_race_set_an_empty_database_up_once() {
    let database = Database::create().await;
    let add = async |n: u8| {
        let email = format!("{n}@example.com");
        Sasha::command_on(&database).args(["user", "add", &email, "--role", "member"]).output().await.unwrap()
    };
    for output in futures::future::join_all((0..6).map(add)).await {
        assert!(output.status.success(), "{output:?}");
    }
}

#[tokio::test]
async fn a_database_of_another_release_is_refused_with_the_remedy() {
    let sasha = Sasha::with_defaults().await;
    sasha.database.execute("INSERT INTO _sqlx_migrations VALUES (9999, 'later', now(), true, '', 0)").await;
    for command in [&["user", "list"][..], &["migrate"], &["serve", "--listen", "127.0.0.1:0"]] {
        assert!(sasha.fail(command).await.contains("install a newer sasha"));
    }
    sasha.database.execute("DELETE FROM _sqlx_migrations WHERE version > 1").await;
    assert!(sasha.fail(&["user", "list"]).await.contains("run `sasha migrate`"));
}
