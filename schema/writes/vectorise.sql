-- Rebuild characteristic_vector for $study on the datasets in the temporary table touched.
insert into characteristic_vector by name
with present as (
    select distinct
        study,
        list,
        dataset
    from characteristic
    where study = $study and dataset in (select touched.dataset from touched)
)

select
    present.study,
    present.list,
    present.dataset,
    list(characteristic.value order by characteristic_definition.position) as vector
from present
inner join characteristic_definition using (study, list)
left join characteristic using (study, list, dataset, name)
group by present.study, present.list, present.dataset;
