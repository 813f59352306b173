-- Rebuild result_summary for $study on the datasets in the temporary table touched.
insert into result_summary by name
with runs as (
    select
        result.metric,
        result.dataset,
        result.algorithm,
        count(*) filter (where result.status = 'ok') as passes,
        count(*) filter (where result.status <> 'ok') as failed_passes,
        count(*) filter (where result.status = 'timeout') as timeouts,
        avg(result.value) filter (where result.status = 'ok') as mean_score,
        stddev_samp(result.value) filter (where result.status = 'ok') as spread,
        avg(result.seconds) filter (where result.status = 'ok') as mean_seconds,
        max(result.seconds) as longest_seconds,
        max(coalesce(result.value, result.seconds)) as longest_value
    from result
    where result.study = $study and result.dataset in (select touched.dataset from touched)
    group by result.metric, result.dataset, result.algorithm
),

-- When the metric is run time, a time-out counts at its limit.
with_timeouts as (
    select
        runs.*,
        metric.study,
        metric.lower_is_better,
        metric.kind,
        runs.failed_passes > runs.passes as failed,
        coalesce(study.time_limit, runs.longest_value) as charge,
        case
            when metric.kind <> 'time' or runs.timeouts = 0 or charge is null
                then runs.mean_score
            else
                (coalesce(runs.mean_score, 0) * runs.passes + charge * runs.timeouts)
                / (runs.passes + runs.timeouts)
        end as own_score
    from runs
    inner join metric on runs.metric = metric.metric
    inner join study on metric.study = study.study
    where metric.study = $study
),

worst as (
    select
        metric,
        dataset,
        if(any_value(lower_is_better), max(own_score), min(own_score)) as worst_score,
        max(if(failed, longest_seconds, mean_seconds)) as worst_seconds
    from with_timeouts
    group by metric, dataset
),

charged as (
    select
        with_timeouts.*,
        if(with_timeouts.failed, worst.worst_score, with_timeouts.own_score) as score,
        if(with_timeouts.failed, worst.worst_seconds, with_timeouts.mean_seconds) as seconds
    from with_timeouts
    inner join worst using (metric, dataset)
)

select
    study,
    metric,
    dataset,
    algorithm,
    passes,
    failed_passes,
    failed,
    mean_score,
    spread,
    score,
    if(kind = 'time', mean_score, mean_seconds) as mean_seconds,
    if(kind = 'time', score, seconds) as seconds,
    case when lower_is_better then score when kind = 'rate' then 1 - score else -score end as loss
from charged;
