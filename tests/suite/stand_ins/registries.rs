//! The five registries. Each knows Northwind Advisory Ltd, company 01234567, at example.com.

use std::future::ready;

use axum::response::{IntoResponse, Response};
use base64::prelude::*;
use serde_json::{Value, json};

use super::{Seen, StandIn, json, status};

pub const COMPANIES_HOUSE_KEY: &str = "registry-key-41aa";
pub const LEI: &str = "984500NORTHWIND00163";

/// Its lists come two entries to a page, whatever size is asked for, and hold past people too.
pub async fn companies_house() -> StandIn {
    StandIn::start(&["api.company-information.service.gov.uk"], |request| ready(answer_as_companies_house(&request)))
        .await
}

fn answer_as_companies_house(request: &Seen) -> Response {
    if request.header("authorization") != format!("Basic {}", BASE64_STANDARD.encode(format!("{COMPANIES_HOUSE_KEY}:")))
    {
        return json(401, json!({ "error": "Invalid Authorization", "type": "ch:service" }));
    }
    let page = |items: &[Value]| {
        let start: usize = request.query("start_index").parse().unwrap_or(0);
        let shown: Vec<_> = items.iter().skip(start).take(2).collect();
        json(200, json!({ "items": shown, "items_per_page": 2, "start_index": start, "total_results": items.len() }))
    };
    match request.path() {
        "/search/companies" => page(&[json!({
            "title": "NORTHWIND ADVISORY LTD", "company_number": "01234567", "company_status": "active",
            "company_type": "ltd", "date_of_creation": "2014-03-05", "address_snippet": "4 Wharf Street, Leeds, LS2 7EQ",
        })]),
        "/company/01234567" => json(
            200,
            json!({
                "company_name": "NORTHWIND ADVISORY LTD", "company_number": "01234567", "company_status": "active",
                "type": "ltd", "jurisdiction": "england-wales", "date_of_creation": "2014-03-05", "sic_codes": ["70221"],
                "registered_office_address": { "address_line_1": "4 Wharf Street", "locality": "Leeds", "postal_code": "LS2 7EQ" },
                "previous_company_names": [{ "name": "HOLT FORECASTS LTD", "effective_from": "2014-03-05", "ceased_on": "2016-01-04" }],
                "accounts": { "last_accounts": { "made_up_to": "2026-03-31", "type": "micro-entity" } },
            }),
        ),
        "/company/01234567/officers" => page(&[
            json!({ "name": "HOLT, Maren", "officer_role": "director", "appointed_on": "2014-03-05" }),
            json!({ "name": "BYGONE, Piers", "officer_role": "director", "appointed_on": "2014-03-05", "resigned_on": "2019-06-30" }),
            json!({ "name": "OKONJO, Tamsin", "officer_role": "secretary", "appointed_on": "2020-02-01" }),
        ]),
        "/company/01234567/persons-with-significant-control" => page(&[
            json!({
                "kind": "individual-person-with-significant-control", "name": "Mr Piers Bygone", "notified_on": "2016-04-06",
                "ceased": true, "ceased_on": "2019-06-30", "natures_of_control": ["ownership-of-shares-25-to-50-percent"],
            }),
            json!({ "kind": "super-secure-person-with-significant-control", "description": "super-secure-persons-with-significant-control" }),
            json!({
                "kind": "corporate-entity-person-with-significant-control", "name": "Windrose Holdings Limited",
                "notified_on": "2019-06-30", "ceased": false, "identification": { "registration_number": "7654321" },
                "natures_of_control": ["ownership-of-shares-75-to-100-percent"],
            }),
        ]),
        _ => json(404, json!({ "errors": [{ "error": "company-profile-not-found", "type": "ch:service" }] })),
    }
}

/// It knows a direct parent and no ultimate one.
pub async fn gleif() -> StandIn {
    let record = |lei: &str, name: &str, number: &str| {
        let address =
            json!({ "addressLines": ["4 Wharf Street"], "city": "Leeds", "postalCode": "LS2 7EQ", "country": "GB" });
        json!({ "type": "lei-records", "id": lei, "attributes": { "lei": lei, "entity": {
            "legalName": { "name": name, "language": "en" }, "otherNames": [], "legalAddress": address,
            "registeredAs": number, "jurisdiction": "GB", "status": "ACTIVE", "expiration": { "date": null },
        } } })
    };
    StandIn::start(&["api.gleif.org"], move |request| {
        let known = request.query("filter[entity.registeredAs]") == "01234567"
            || request.query("filter[entity.legalName]").contains("Northwind");
        ready(match request.path().strip_prefix("/api/v1/lei-records") {
            Some("") => {
                let data = Vec::from_iter(known.then(|| record(LEI, "NORTHWIND ADVISORY LTD", "01234567")));
                json(200, json!({ "meta": { "pagination": { "currentPage": 1, "total": data.len() } }, "data": data }))
            }
            Some(rest) if rest == format!("/{LEI}/direct-parent") => {
                json(200, json!({ "data": record("984500BOREALGROUP0074", "BOREAL GROUP PLC", "02468024") }))
            }
            _ => json(404, json!({ "errors": [{ "status": "404", "title": "Resource not found" }] })),
        })
    })
    .await
}

/// It refuses a User-Agent that has no email address.
pub async fn edgar() -> StandIn {
    StandIn::start(&["www.sec.gov", "data.sec.gov"], |request| {
        ready(match request.path() {
            _ if !request.header("user-agent").contains('@') => status(403).into_response(),
            "/files/company_tickers.json" => json(200, json!({
                "0": { "cik_str": 9_900_001, "ticker": "SWND", "title": "Southwind Corp" },
                "1": { "cik_str": 9_900_002, "ticker": "NWAD", "title": "NORTHWIND ADVISORY LTD" },
            })),
            "/submissions/CIK0009900002.json" => json(200, json!({
                "cik": "9900002", "name": "NORTHWIND ADVISORY LTD", "sicDescription": "Services-Management Consulting",
                "tickers": ["NWAD"], "exchanges": ["Nasdaq"], "ein": "000000000", "website": "https://example.com",
                "stateOfIncorporation": "DE", "formerNames": [], "filings": { "recent": { "form": ["10-K"] }, "files": [] },
                "addresses": { "business": { "street1": "9 DOCK ROAD", "street2": null, "city": "DOVER", "stateOrCountryDescription": "DE", "zipCode": "19901" } },
            })),
            _ => status(404).into_response(),
        })
    })
    .await
}

/// Its first match is a namesake with another website. The firm itself has a past and a present chief executive.
pub async fn wikidata() -> StandIn {
    let claim = |value: Value| json!({ "rank": "normal", "mainsnak": { "snaktype": "value", "datavalue": { "value": value } } });
    let item = |label: &str, claims: Value| json!({ "labels": { "en": { "language": "en", "value": label } }, "claims": claims });
    let mut former = claim(json!({ "id": "Q9003" }));
    former["qualifiers"] = json!({ "P582": [{ "snaktype": "value" }] });
    let items = json!({
        "Q9000": item("Northwind Advisory", json!({
            "P856": [claim(json!("https://namesake.example"))], "P112": [claim(json!({ "id": "Q9005" }))],
        })),
        "Q9001": item("Northwind Advisory", json!({
            "P856": [claim(json!("https://example.com/"))], "P112": [claim(json!({ "id": "Q9002" }))],
            "P571": [claim(json!({ "time": "+2014-00-00T00:00:00Z", "precision": 9 }))],
            "P169": [former, claim(json!({ "id": "Q9004" }))],
        })),
        "Q9002": { "labels": { "mul": { "language": "mul", "value": "Maren Holt" } } },
        "Q9003": item("Piers Bygone", json!({})),
        "Q9004": item("Ilse Varga", json!({})),
        "Q9005": item("Norman Namesake", json!({})),
    });
    StandIn::start(&["www.wikidata.org"], move |request| {
        let reply = match request.query("action").as_str() {
            _ if request.query("format") != "json" => json!("a page of HTML"),
            "wbsearchentities" if request.query("language").is_empty() => {
                json!({ "error": { "code": "missingparam" } })
            }
            "wbsearchentities" => json!({ "search": [{ "id": "Q9000" }, { "id": "Q9001" }], "success": 1 }),
            "wbgetentities" => {
                let entities: Value = request.query("ids").split('|').map(|id| (id, items[id].clone())).collect();
                json!({ "entities": entities, "success": 1 })
            }
            _ => json!({ "error": { "code": "badvalue" } }),
        };
        ready(json(200, reply))
    })
    .await
}

/// IANA's list and the server that it names, which redirects once.
pub async fn rdap() -> StandIn {
    let entity = |role: &str, name: &str| json!({ "roles": [role], "vcardArray": ["vcard", [["version", {}, "text", "4.0"], ["fn", {}, "text", name]]] });
    StandIn::start(&["data.iana.org", "rdap.registry.example"], move |request| {
        ready(match request.path() {
            "/rdap/dns.json" => {
                json(200, json!({ "version": "1.0", "services": [[["com", "net"], ["https://rdap.registry.example/"]]] }))
            }
            "/domain/example.com" => (status(301), [("location", "/v1/domain/example.com")]).into_response(),
            "/v1/domain/example.com" => json(200, json!({
                "objectClassName": "domain", "ldhName": "EXAMPLE.COM", "status": ["active"],
                "events": [
                    { "eventAction": "registration", "eventDate": "2013-11-19T10:00:00Z" },
                    { "eventAction": "expiration", "eventDate": "2029-11-19T10:00:00Z" },
                ],
                "entities": [entity("registrar", "Harbour Names Ltd"), entity("registrant", "REDACTED FOR PRIVACY")],
                "nameservers": [{ "objectClassName": "nameserver", "ldhName": "NS1.HARBOUR.EXAMPLE" }],
            })),
            _ => json(404, json!({ "errorCode": 404 })),
        })
    })
    .await
}
