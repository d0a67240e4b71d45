//! One-time codes from an authenticator app (RFC 6238), and the recovery codes that stand in for them.

use std::time::Duration;

use totp_rs::{Builder, Totp};

use super::{profile, sessions::SignedIn, store};
use crate::{
    accounts::{
        attempts::{self, Limit},
        audit, token,
    },
    db::{Db, SignInId, UserId},
    error::{Error, Kind, Result},
    text,
};

const RECOVERY_CODES: usize = 10;
/// Counted against the account, which only someone who has passed the first factor can do.
const GUESSES: Limit = Limit { most: 10, window: Duration::from_secs(3600) };

pub enum State {
    Off,
    /// The app has yet to show that it holds the secret.
    Offered {
        secret: String,
        url: String,
    },
    On {
        recovery_codes_left: usize,
    },
}

pub async fn state(db: &Db, user: &SignedIn) -> Result<State> {
    Ok(match store::second_factor::find(db.pool(), user.actor.user).await? {
        None => State::Off,
        Some(factor) if factor.is_on => State::On { recovery_codes_left: factor.recovery_codes.len() },
        Some(factor) => {
            let totp = totp(factor.secret, &user.email)?;
            State::Offered { secret: totp.secret().to_base32(), url: totp.to_url().map_err(Error::internal)? }
        }
    })
}

pub async fn offer(db: &Db, user: &SignedIn, password: &str) -> Result<()> {
    profile::confirm_password(db, user, "totp_password", password).await?;
    store::second_factor::offer(db.pool(), user.actor.user, &text::random_bytes::<20>()).await
}

pub async fn withdraw_offer(db: &Db, user: &SignedIn) -> Result<()> {
    store::second_factor::delete_offer(db.pool(), user.actor.user).await
}

/// Ends the user's other sessions. Returns the recovery codes, which cannot be shown again.
pub async fn turn_on(db: &Db, user: &SignedIn, code: &str) -> Result<Vec<String>> {
    let factor = store::second_factor::find(db.pool(), user.actor.user).await?.filter(|factor| !factor.is_on);
    let not_offered = || Error::new(Kind::Conflict, "not_offered", "There is no set-up to finish.");
    let secret = factor.ok_or_else(not_offered)?.secret;
    let step = step_of(secret.clone(), &tidy(code))?.ok_or_else(wrong)?;
    let codes: Vec<String> = (0..RECOVERY_CODES).map(|_| recovery_code()).collect();
    let hashes: Vec<Vec<u8>> = codes.iter().map(|code| token::hash(&tidy(code)).to_vec()).collect();
    if store::second_factor::turn_on(db.pool(), user, &secret, step, &hashes).await? {
        Ok(codes)
    } else {
        Err(not_offered())
    }
}

pub async fn turn_off(db: &Db, user: &SignedIn, code: &str) -> Result<()> {
    spend(db, user.actor.user, code).await?;
    store::second_factor::delete(db.pool(), user.actor.user).await
}

/// For the operator, when a user has lost both the app and the recovery codes.
pub async fn reset(db: &Db, user: &crate::accounts::User) -> Result<()> {
    let mut transaction = db.begin().await?;
    store::second_factor::delete(&mut *transaction, user.id).await?;
    audit::record(&mut transaction, None, None, &format!("Turned off two-step sign-in for {}", user.email)).await?;
    transaction.commit().await
}

/// Whether this sign-in has passed the first factor, in the last few minutes, and waits for the second.
pub async fn is_awaited(db: &Db, sign_in: SignInId) -> Result<bool> {
    Ok(store::second_factor::awaited_from(db.pool(), sign_in).await?.is_some())
}

pub async fn pass(db: &Db, sign_in: SignInId, code: &str) -> Result<()> {
    let user = store::second_factor::awaited_from(db.pool(), sign_in).await?;
    spend(db, user.ok_or_else(|| Error::forbidden("This took too long. Sign in again."))?, code).await?;
    store::second_factor::mark_passed(db.pool(), sign_in).await
}

/// Each code works once. The database decides that, so it holds for parallel requests too.
async fn spend(db: &Db, user: UserId, typed: &str) -> Result<()> {
    let (subject, code) = (format!("second factor {user}"), tidy(typed));
    attempts::begin(db, &subject, GUESSES).await?;
    let factor = store::second_factor::find(db.pool(), user).await?.ok_or_else(wrong)?;
    let is_fresh = match step_of(factor.secret, &code)? {
        Some(step) => store::second_factor::spend_step(db.pool(), user, step).await?,
        None => store::second_factor::spend_recovery_code(db.pool(), user, &token::hash(&code)).await?,
    };
    if is_fresh { attempts::succeed(db, &subject).await } else { Err(wrong()) }
}

fn totp(secret: Vec<u8>, email: &str) -> Result<Totp> {
    // A colon would separate the issuer from the account.
    let builder = Builder::new().with_issuer(Some("Waypost")).with_account_name(email.replace(':', "_"));
    builder.with_secret(secret).with_skew(1).build().map_err(Error::internal)
}

fn step_of(secret: Vec<u8>, code: &str) -> Result<Option<i64>> {
    Ok(totp(secret, "anyone")?.check_current(code).map(u64::cast_signed))
}

/// About 80 bits, so a fast hash is enough.
fn recovery_code() -> String {
    [(); 4].map(|()| text::random(4).to_lowercase()).join("-")
}

fn tidy(typed: &str) -> String {
    typed.chars().filter(char::is_ascii_alphanumeric).take(64).collect::<String>().to_lowercase()
}

fn wrong() -> Error {
    Error::new(Kind::Invalid, "wrong_code", "This code is not right, or was used already.").at("code")
}
