-- From here on a macro takes the name of a table of queries: questions that differ only in
-- `query`, `vector` and `withheld`. One dataset or all of them, the SQL is the same.

-- The group that a dataset is held out with.
create or replace macro _kin(is_by_fold, its_fold, its_family, its_name) as
case when is_by_fold then its_fold::varchar else coalesce(its_family, its_name) end;

-- One row per dataset and algorithm that the queries may learn from, before any is withheld.
create or replace macro _evidence(queries_table) as table
    with any_query as (
        select * from query_table(queries_table)
        order by query
        limit 1
    ),

    question as (
        select
            study,
            metric,
            by_time,
            by_fold,
            withheld,
            also_withheld,
            unnest(algorithms) as algorithm,
            len(algorithms) as algorithms
        from any_query
    )

    select
        study,
        metric,
        summary.dataset,
        algorithm,
        question.algorithms,
        summary.score,
        summary.loss,
        summary.seconds,
        -- A family that the caller names joins the dataset's own, and is withheld with it.
        case
            when coalesce(dataset.family, dataset.dataset) = question.also_withheld
                then question.withheld
            else _kin(question.by_fold, dataset.fold, dataset.family, dataset.dataset)
        end as kin,
        case when question.by_time then summary.seconds else summary.score end as value,
        _cost(
            case when question.by_time then summary.seconds else summary.loss end, summary.failed
        ) as cost
    from result_summary as summary
    inner join question using (study, metric, algorithm)
    inner join dataset using (study, dataset)
    where value is not null;

-- Each value is scaled over the query and the datasets that it may learn from.
create or replace macro _distances(queries_table) as table
    with pairs as not materialized (
        select
            queries.study,
            queries.query,
            queries.vector as own_vector,
            queries.power,
            dataset.dataset,
            dataset.family,
            vectors.vector
        from query_table(queries_table) as queries
        inner join characteristic_vector as vectors
            on queries.study = vectors.study and queries.list = vectors.list
        inner join dataset on vectors.study = dataset.study and vectors.dataset = dataset.dataset
        semi join result_summary as summary
            on
                queries.study = summary.study and queries.metric = summary.metric
                and vectors.dataset = summary.dataset and summary.score is not null
        where
            queries.vector is not null
            and _kin(queries.by_fold, dataset.fold, dataset.family, dataset.dataset)
            is distinct from coalesce(queries.withheld, '')
            and coalesce(dataset.family, dataset.dataset) is distinct from queries.also_withheld
    ),

    cells as (
        select
            study,
            query,
            unnest(vector) as value,
            unnest(own_vector) as own_value,
            generate_subscripts(vector, 1) as position
        from pairs
    ),

    ranges as (
        select
            study,
            query,
            position,
            any_value(own_value) as own,
            least(min(value), own) as low,
            -- Dividing by infinity scales a zero range to 0.
            coalesce(nullif(greatest(max(value), own) - low, 0), 'infinity'::double) as span
        from cells
        group by study, query, position
    ),

    scales as (
        select
            study,
            query,
            list(low order by position) as lows,
            list(span order by position) as spans,
            list((own - low) / span order by position) as own_scaled
        from ranges
        group by study, query
    )

    select
        study,
        query,
        pairs.dataset,
        pairs.family,
        round(na_distance(
            scales.own_scaled,
            list_transform(
                list_zip(pairs.vector, scales.lows, scales.spans), lambda x: (x[1] - x[2]) / x[3]
            ),
            power := pairs.power
        ), 12) as distance
    from pairs
    inner join scales using (study, query);

create or replace macro _nearest(queries_table, given_k) as table
    select
        *,
        row_number() over (partition by study, query order by distance, dataset) as rank
    from _distances(queries_table)
    qualify rank <= given_k;
