% Asks the starter's knowledge base about one bed exit, with and without a carer. Load the knowledge base first.

exits :-
    forall(member(Company-Near, [alone-0, with_a_carer-1]),
           ( exit_alarms(Near, Alarms),
             writeln(Company: Alarms)
           )).

% Someone lies in bed, and from the third second sits on its edge.
exit_alarms(Near, Alarms) :-
    Always = [someone-1, on_bed-1, someone_near-Near],
    Lying = [body_down-1, edge_sit-0|Always],
    OnTheEdge = [body_down-0, edge_sit-1|Always],
    alarms([0-Lying, 1-Lying, 2-Lying, 3-OnTheEdge, 4-OnTheEdge, 5-OnTheEdge], Alarms).
