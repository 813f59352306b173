-- AR, SRR and ARR. Each takes the name of a table with a row per query, dataset and algorithm:
-- a dataset's neighbours when suggesting, and a whole study in the views.

-- Mid-ranks among the algorithms present, stretched to the number there are in all.
create or replace macro _stretched_ranks(cells_table) as table
    select
        *,
        count(*) over on_dataset as present,
        (
            rank() over (on_dataset order by cost)
            + count(*) over (on_dataset order by cost)
        ) / 2 as mid_rank,
        case
            when algorithms = 1 then 1
            when present > 1 then 1 + (mid_rank - 1) * (algorithms - 1) / (present - 1)
        end as stretched_rank
    from query_table(cells_table)
    window on_dataset as (partition by study, metric, query, dataset);

-- Without the floor, one accuracy near zero would decide a whole study.
create or replace macro _success(its_loss) as greatest(1 - its_loss, 0.05);

-- The sum of S_a / S_b over datasets is a dot product, which spares a join of every pair on
-- every dataset. An absent result is a 0 in each list.
create or replace macro _srr_pairs(cells_table) as table
    with cells as not materialized (
        select
            study,
            metric,
            query,
            dataset,
            algorithm,
            _success(loss) as success
        from query_table(cells_table)
    ),

    datasets as (
        select
            study,
            metric,
            query,
            dataset,
            count(*) as tried
        from cells
        group by study, metric, query, dataset
    ),

    algorithms as (
        select
            study,
            metric,
            query,
            algorithm,
            count(*) over (partition by study, metric, query) as entered
        from cells
        group by study, metric, query, algorithm
    ),

    padded as (
        select * from cells
        union all
        select
            study,
            metric,
            query,
            dataset,
            algorithm,
            0 as success
        from datasets
        inner join algorithms using (study, metric, query)
        anti join cells using (study, metric, query, dataset, algorithm)
        where datasets.tried < algorithms.entered
    ),

    columns as (
        select
            study,
            metric,
            query,
            algorithm,
            list(success order by dataset) as successes
        from padded
        group by study, metric, query, algorithm
    ),

    -- A join would copy two long lists for every pair. Nested lambdas only point at them.
    matrices as (
        select
            study,
            metric,
            query,
            list({
                'algorithm': algorithm,
                'successes': successes,
                'inverses': list_transform(
                    successes, lambda s: case when s > 0 then 1 / s else 0 end
                ),
                'present': list_transform(successes, lambda s: (s > 0)::double)
            }) as matrix
        from columns
        group by study, metric, query
    ),

    pairs as (
        select
            study,
            metric,
            query,
            unnest(
                list_transform(matrix, lambda own: list_transform(matrix, lambda other: {
                    'algorithm': own.algorithm,
                    'rival': other.algorithm,
                    'datasets': list_dot_product(own.present, other.present)::bigint,
                    'total': list_dot_product(own.successes, other.inverses)
                })),
                recursive := true
            ) as pair
        from matrices
    )

    select
        study,
        metric,
        query,
        algorithm,
        rival,
        datasets,
        total / nullif(datasets, 0) as ratio
    from pairs
    where algorithm <> rival;

create or replace macro _arr_pairs(cells_table, given_tradeoff) as table
    with cells as not materialized (
        select
            study,
            metric,
            query,
            dataset,
            algorithm,
            _success(loss) as success,
            log10(greatest(seconds, 0.001)) / given_tradeoff as slowness
        from query_table(cells_table)
        where seconds is not null
    )

    select
        study,
        metric,
        query,
        own.algorithm,
        other.algorithm as rival,
        count(*) as datasets,
        avg(own.success / other.success / greatest(1 + own.slowness - other.slowness, 0.1)) as ratio
    from cells as own
    inner join cells as other using (study, metric, query, dataset)
    where own.algorithm <> other.algorithm
    group by study, metric, query, own.algorithm, other.algorithm;

-- Every study as one query.
create or replace macro _study_cells() as table
    with sizes as (
        select
            study,
            metric,
            count(distinct algorithm) as algorithms
        from result_summary
        group by study, metric
    )

    select
        summary.*,
        sizes.algorithms,
        '' as query,
        _cost(summary.loss, summary.failed) as cost
    from result_summary as summary
    inner join sizes using (study, metric)
    where summary.score is not null;

create or replace macro _rate_cells() as table
    select
        summary.*,
        '' as query
    from result_summary as summary
    inner join metric using (study, metric)
    where metric.kind = 'rate' and summary.score is not null;
