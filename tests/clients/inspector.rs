//! The Inspector's strict check that every client can read the tools' schemas.

use serde_json::Value;

use crate::harness::Sasha;
use crate::here;

#[tokio::test]
async fn each_roles_schemas_are_portable() {
    let sasha = Sasha::start().await;
    let home = tempfile::tempdir().unwrap();
    let people =
        [sasha.researcher("ann").await, sasha.person("sam", "staff").await, sasha.person("ada", "admin").await];
    crate::install_examples(&sasha, &people.each_ref()).await;
    for person in people {
        let mut command = Sasha::isolated(&here("node_modules/.bin/mcp-inspector"));
        command.env("HOME", home.path()).args([
            "--cli",
            &format!("{}/mcp", sasha.url()),
            "--method",
            "tools/list",
            "--strict",
        ]);
        let output =
            command.args(["--header", &format!("Authorization: Bearer {}", person.token)]).output().await.unwrap();
        // Warnings are reported there too, and none is let pass.
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        assert!(output.status.success());
        let listed: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(listed["tools"].as_array().unwrap().len(), person.tools().await.len());
    }
}
