//! Transactions that own their connection.

use std::ops::{Deref, DerefMut};

use sqlx::{Executor, PgConnection};

use super::Db;
use super::pool::Loan;

/// An open transaction: run statements on `&mut *tx`. Dropping it rolls it back.
pub struct Tx(Option<Loan>);

impl Db {
    pub async fn begin(&self) -> sqlx::Result<Tx> {
        self.begin_with("BEGIN").await
    }

    /// Opens a transaction with `statements`, such as `BEGIN READ ONLY; SET LOCAL lock_timeout = '2s'`.
    pub async fn begin_with(&self, statements: &'static str) -> sqlx::Result<Tx> {
        let mut loan = Loan::take(&self.pool).await?;
        loan.connection().execute(statements).await?;
        Ok(Tx(Some(loan)))
    }
}

impl Tx {
    pub async fn commit(mut self) -> sqlx::Result<()> {
        end(self.0.take().expect("open until it ends"), "COMMIT").await
    }

    /// Unlike a drop, this has released the locks when it returns.
    pub async fn rollback(mut self) -> sqlx::Result<()> {
        end(self.0.take().expect("open until it ends"), "ROLLBACK").await
    }
}

async fn end(mut loan: Loan, statement: &'static str) -> sqlx::Result<()> {
    // On any error the loan is dropped: it may be the unread error of a cancelled statement, with the transaction
    // still open.
    loan.connection().execute(statement).await?;
    loan.give_back(Ok(()))
}

impl Drop for Tx {
    fn drop(&mut self) {
        if let (Some(loan), Ok(runtime)) = (self.0.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(end(loan, "ROLLBACK"));
        }
    }
}

impl Deref for Tx {
    type Target = PgConnection;

    fn deref(&self) -> &PgConnection {
        self.0.as_ref().expect("open until it ends").peek()
    }
}

impl DerefMut for Tx {
    fn deref_mut(&mut self) -> &mut PgConnection {
        self.0.as_mut().expect("open until it ends").connection()
    }
}
