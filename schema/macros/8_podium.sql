-- The Friedman test, the Wilcoxon-Nemenyi-McDonald-Thompson test and podium places, at 5%.

create or replace macro _polynomial(coefficients, x) as
list_sum(list_transform(range(len(coefficients)), lambda i: coefficients[i + 1] * pow(x, i)));

-- DuckDB has no quantile functions, so these two are least-squares fits to scipy's. A test holds
-- them within two parts in a million, from 2 algorithms up to 100,000.
create or replace macro _chi_squared_95(df) as
df * _polynomial(
    [
        1.0000002, 2.3261465, 1.13783044, -0.563800942,
        -0.0758995081, -0.0552028293, 0.0997512591, -0.0273662947
    ]::double[],
    1 / sqrt(df)
);

create or replace macro _studentised_range_95(k) as
sqrt(1 + ln(k)) * _polynomial(
    [
        2.915987267, -1.70188916, 9.215279051, -42.76616841,
        109.1024277, -156.0629551, 117.3934081, -37.36160257
    ]::double[],
    1 / sqrt(1 + ln(k))
);

-- A row per pass. An algorithm that failed on the dataset is left out of the tests.
create or replace macro _passes(is_by_time, given_algorithms) as table
    with entrants as (
        select
            *,
            count(*) filter (where not failed)
                over (partition by study, metric, dataset)
                as algorithms
        from result_summary
        where given_algorithms is null or list_contains(_names(given_algorithms), algorithm)
    )

    select
        study,
        metric,
        dataset,
        algorithm,
        entrants.algorithms,
        entrants.failed,
        (result.seed, result.pass) as block,
        case when is_by_time or metric.lower_is_better then 1 else -1 end as direction,
        case
            when result.status <> 'ok' then null
            when is_by_time and metric.kind <> 'time' then result.seconds
            else result.value
        end as observed,
        case when not entrants.failed then _rounded(direction * observed) end as cost
    from result
    inner join entrants using (study, metric, dataset, algorithm)
    inner join metric using (study, metric);

-- Takes rows like those of `_passes`. Only blocks that every entrant completed are tested.
-- The windows share one sort, which is most of a podium's cost.
create or replace macro _tested(blocks_table) as table
    select
        *,
        rank() over in_block as first_rank,
        count(*) over in_block as last_rank,
        row_number() over in_block = 1 as opens_block,
        cost is not null and algorithms = count(cost) over (
            in_block rows between unbounded preceding and unbounded following
        ) as is_tested
    from query_table(blocks_table)
    window in_block as (partition by study, metric, dataset, block order by cost asc nulls last);

-- A new place opens for an algorithm significantly worse than any member of the present one.
-- Each entry is [rank sum, position]. The fold carries the least rank sum in the present place,
-- and after it the positions at which places opened.
create or replace macro _next_place(held, entry, critical) as
case
    when entry[1] - held[1] >= critical then entry || held[2:]
    else [least(entry[1], held[1])] || held[2:]
end;

create or replace macro _podium(tested_table) as table
    with sums as (
        select
            study,
            metric,
            dataset,
            algorithm,
            any_value(algorithms) as algorithms,
            any_value(failed) as failed,
            count(*) filter (where is_tested) as tested,
            count(*) filter (where opens_block) as opened,
            coalesce(avg(observed) filter (where is_tested), avg(observed)) as mean,
            coalesce(stddev_samp(observed) filter (where is_tested), stddev_samp(observed))
                as spread,
            sum((first_rank + last_rank) / 2) filter (where is_tested) as rank_sum,
            -- Each of t tied rows adds t^2 - 1, so that a tie group adds t^3 - t.
            sum(pow(last_rank - first_rank + 1, 2) - 1) filter (where is_tested) as ties,
            -- Across datasets the scales differ, so there the ranks give the order, not the means.
            case when dataset = '' then rank_sum else _rounded(any_value(direction) * mean) end
                as standing
        from query_table(tested_table)
        group by study, metric, dataset, algorithm
    ),

    contests as (
        select
            study,
            metric,
            dataset,
            algorithms,
            max(tested) as blocks,
            sum(opened)::bigint - blocks as blocks_dropped,
            sum(pow(rank_sum - tested * (algorithms + 1) / 2, 2)) as squares,
            blocks * algorithms * (algorithms + 1) as scale,
            scale - sum(ties) / (algorithms - 1) as corrected,
            list(
                struct_pack(algorithm, failed, mean, spread, rank_sum, standing)
                order by failed, standing, rank_sum, algorithm
            ) as line_up
        from sums
        group by study, metric, dataset, algorithms
    ),

    tests as (
        select
            *,
            case
                when blocks > 1 and algorithms > 1 and corrected > 0 then 12 * squares / corrected
                else 0
            end as friedman,
            case
                when blocks > 0 and algorithms > 1
                    then _studentised_range_95(algorithms) * sqrt(scale / 12)
            end as critical_rank_sum,
            case
                when algorithms = 0 then []
                when friedman < _chi_squared_95(greatest(algorithms - 1, 1)) then [1]
                else list_reduce(
                    list_transform(line_up[:algorithms], lambda one, i: [one.rank_sum, i]),
                    lambda held, entry: _next_place(held, entry, critical_rank_sum)
                )[2:]
            end as openings
        from contests
    ),

    lined_up as (
        select
            * exclude (line_up),
            unnest(line_up, recursive := true) as entrant,
            generate_subscripts(line_up, 1) as position
        from tests
    )

    select
        study,
        metric,
        nullif(dataset, '') as dataset,
        algorithm,
        (failed::integer + len(list_filter(openings, lambda i: i <= position)))::integer as place,
        mean,
        spread,
        rank_sum / blocks as mean_rank,
        rank_sum,
        failed,
        blocks,
        blocks_dropped,
        algorithms,
        friedman,
        critical_rank_sum / blocks as critical_difference,
        standing
    from lined_up;

create or replace macro _podiums(is_by_time) as table
    with passes as (select * from _passes(is_by_time, null)),

    entries as (select * from _tested('passes'))

    select
        study,
        metric,
        dataset,
        algorithm,
        place,
        mean,
        spread,
        mean_rank,
        failed,
        blocks as passes,
        friedman,
        critical_difference
    from _podium('entries');

create or replace macro _datasets_as_blocks(subject_table) as table
    with subject as (
        select
            * replace (len(algorithms) as algorithms),
            unnest(algorithms) as algorithm
        from query_table(subject_table)
    )

    select
        study,
        metric,
        '' as dataset,
        summary.algorithm,
        subject.algorithms,
        false as failed,
        summary.dataset as block,
        case when subject.by_time or subject.lower_is_better then 1 else -1 end as direction,
        case when subject.by_time then summary.seconds else summary.score end as observed,
        case
            when observed is null then null else _cost(direction * observed, summary.failed)
        end as cost
    from result_summary as summary
    inner join subject using (study, metric, algorithm);

create or replace macro _contest(
    given_name, given_study, given_metric, given_objective, given_algorithms
) as table
    with compared as materialized (
        select *
        from _subject(given_name, given_study, given_metric, given_objective, given_algorithms)
    ),

    of_study as (select * from _datasets_as_blocks('compared')),

    of_dataset as (
        select passes.*
        from compared
        left join _passes(lower(given_objective) = 'time', given_algorithms) as passes
            on
                compared.study = passes.study and compared.metric = passes.metric
                and passes.dataset = given_name::varchar
        where
            passes.algorithm is not null
            or _refuse(format('Dataset ''{}'' has no such results.', compared.dataset))
    )

    select * from _tested(case when given_name is null then 'of_study' else 'of_dataset' end);

create or replace macro compare(
    name, study := null, metric := null, objective := 'score', algorithms := null
) as table
    with entries as (select * from _contest(name, study, metric, objective, algorithms))

    select podium.* exclude (standing)
    from _podium('entries') as podium
    order by podium.place, podium.standing, podium.algorithm;

create or replace macro compare_blocks(
    name, study := null, metric := null, objective := 'score', algorithms := null
) as table
    select
        dense_rank() over (order by entries.block) as block,
        entries.algorithm,
        entries.observed as value,
        entries.is_tested as tested
    from _contest(name, study, metric, objective, algorithms) as entries
    order by entries.block, entries.algorithm;
