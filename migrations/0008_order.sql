-- What holds a group's next message back, besides its own earlier messages.

select;
