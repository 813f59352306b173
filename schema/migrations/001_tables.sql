-- Format 1. A released migration never changes: add the next number instead.
-- What each table and column means is in ../comments.sql.
-- Only small tables have keys, since an index makes a large load six times slower. The code
-- that writes the others checks their keys.

create table setting (
    name varchar primary key,
    value varchar not null
);

create table study (
    study varchar primary key,
    protocol varchar,
    default_metric varchar,
    time_limit double check (time_limit > 0),
    description varchar,
    starter_version varchar
);

create table metric (
    study varchar not null,
    metric varchar not null,
    lower_is_better boolean not null,
    kind varchar not null check (kind in ('rate', 'time', 'other')),
    starter_version varchar,
    primary key (study, metric)
);

-- Key: study, dataset.
create table dataset (
    study varchar not null,
    dataset varchar not null,
    family varchar,
    fingerprint varchar,
    source varchar,
    licence varchar,
    synthetic boolean,
    fold integer,
    starter_version varchar
);

-- Key: study, algorithm.
create table algorithm (
    study varchar not null,
    algorithm varchar not null,
    definition varchar,
    library varchar,
    starter_version varchar
);

-- Key: study, metric, dataset, algorithm, seed, pass.
create table result (
    study varchar not null,
    metric varchar not null,
    dataset varchar not null,
    algorithm varchar not null,
    seed bigint,
    pass integer not null,
    value double,
    status varchar not null,
    reason varchar,
    seconds double,
    tune_seconds double,
    fit_seconds double,
    predict_seconds double,
    parameters varchar,
    source varchar,
    added_at timestamp,
    starter_version varchar
);

-- Key: study, metric, dataset, algorithm. Derived from result by every write.
create table result_summary (
    study varchar not null,
    metric varchar not null,
    dataset varchar not null,
    algorithm varchar not null,
    passes integer not null,
    failed_passes integer not null,
    failed boolean not null,
    mean_score double,
    spread double,
    mean_seconds double,
    score double,
    loss double,
    seconds double
);

-- Key: study, list, name.
create table characteristic_definition (
    study varchar not null,
    list varchar not null,
    name varchar not null,
    position integer not null,
    from_content boolean not null,
    description varchar,
    starter_version varchar
);

-- Key: study, list, dataset, name.
create table characteristic (
    study varchar not null,
    list varchar not null,
    dataset varchar not null,
    name varchar not null,
    value double,
    starter_version varchar
);

-- Key: study, list, dataset. Derived from characteristic by every write.
create table characteristic_vector (
    study varchar not null,
    list varchar not null,
    dataset varchar not null,
    vector double[] not null
);

create table learned_fit (
    study varchar not null,
    metric varchar not null,
    list varchar,
    datasets integer not null,
    algorithms integer not null,
    results bigint not null,
    fitted_at timestamp,
    state varchar,
    primary key (study, metric)
);

-- Key: study, metric, dataset, algorithm.
create table learned_ranking (
    study varchar not null,
    metric varchar not null,
    dataset varchar not null,
    algorithm varchar not null,
    rank integer not null,
    score double,
    expected double,
    low double,
    high double,
    chance_near_best double,
    expected_seconds double,
    shortlist integer
);
